#include "engine/worker_slots.h"

namespace bowshot {

void WorkerSlots::Release::operator()(WorkerSlots* slots) const {
  const std::lock_guard lock(slots->mutex_);
  ++slots->free_;
  slots->changed_.notify_all();
}

WorkerSlots::Slot WorkerSlots::ForStream(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  ++streams_waiting_;
  const bool found = changed_.wait(lock, stop, [&] { return free_ > 0; });
  --streams_waiting_;
  if (found) --free_;
  changed_.notify_all();
  return Slot(found ? this : nullptr);
}

WorkerSlots::Slot WorkerSlots::ForFurtherWorker(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return free_ > streams_waiting_; })) return nullptr;
  --free_;
  return Slot(this);
}

}  // namespace bowshot

#include "run/schedule.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "engine/worker_slots.h"

namespace bowshot::run {
namespace {

bool Overlap(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && (a.starts_with(b) || b.starts_with(a));
}

bool Conflict(const Footprint& a, const Footprint& b) {
  return a.anything || b.anything || Overlap(a.writes, b.writes) || Overlap(a.reads, b.writes) ||
         Overlap(a.writes, b.reads);
}

class Board {
 public:
  explicit Board(const std::vector<Footprint>& tasks)
      : tasks_(tasks), blockers_(tasks.size()), untaken_(tasks.size()) {
    for (size_t task = 0; task < tasks.size(); ++task) {
      for (size_t earlier = 0; earlier < task; ++earlier)
        blockers_[task] += Conflict(tasks[earlier], tasks[task]) ? 1 : 0;
      if (blockers_[task] == 0) ready_.insert(task);
    }
  }

  // Returns the first task that may begin. With `wait`, returns nothing only when none is left.
  std::optional<size_t> Take(const std::stop_token& stop, bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) changed_.wait(lock, stop, [&] { return !ready_.empty() || untaken_ == 0; });
    if (ready_.empty() || stop.stop_requested()) return std::nullopt;
    if (--untaken_ == 0) changed_.notify_all();
    return ready_.extract(ready_.begin()).value();
  }

  void Finish(size_t task) {
    const std::lock_guard lock(mutex_);
    for (size_t later = task + 1; later < tasks_.size(); ++later) {
      if (Conflict(tasks_[task], tasks_[later]) && --blockers_[later] == 0) ready_.insert(later);
    }
    changed_.notify_all();
  }

 private:
  const std::vector<Footprint>& tasks_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<size_t> blockers_;
  std::set<size_t> ready_;
  size_t untaken_;
};

}  // namespace

void RunInOrder(const std::vector<Footprint>& tasks, int threads, WorkerSlots& slots,
                const std::stop_token& stop, const std::function<void(size_t)>& run) {
  Board board(tasks);
  const auto work = [&] {
    while (true) {
      // Keeping the slot from one task to the next keeps running streams from taking it between.
      std::optional<size_t> task = board.Take(stop, /*wait=*/true);
      const WorkerSlots::Slot slot = task ? slots.ForStream(stop) : nullptr;
      if (!slot) return;
      do {
        run(*task);
        board.Finish(*task);
      } while ((task = board.Take(stop, /*wait=*/false)));
    }
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < std::min<size_t>(threads, tasks.size()); ++i) others.emplace_back(work);
  work();
}

}  // namespace bowshot::run

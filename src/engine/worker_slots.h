#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

namespace bowshot {

// The threads and memory that the streams of a replication share. Each stream runs in one slot,
// and its further workers take one each as they become free. Thread-safe.
class WorkerSlots {
 public:
  struct Release {
    void operator()(WorkerSlots* slots) const;
  };
  using Slot = std::unique_ptr<WorkerSlots, Release>;

  explicit WorkerSlots(int count) : free_(count) {}

  // Both block, and return null if `stop` fires. Streams go first: one that starts can use a
  // core fully, and a further worker not always.
  Slot ForStream(const std::stop_token& stop);
  Slot ForFurtherWorker(const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int free_;
  int streams_waiting_ = 0;
};

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "ingest/stream/protocol.h"
#include "ingest/stream/settings.h"
#include "ingest/stream/state.h"

namespace bowshot::stream {

// Carries items to a server in order, over as many calls as it takes, and holds each until it is
// durable. Thread-safe, but for Start().
class Stream {
 public:
  struct Units {
    int64_t durable = 0;
    int64_t sent = 0;  // Includes the durable ones, and counts none twice.
  };

  Stream(Protocol protocol, Settings settings);
  ~Stream();  // Abandons what is not durable.

  // Returns once a call is open. Once the stream has closed or failed it may be started again,
  // and goes on with what is not durable.
  Outcome Start();

  // Waits for room for `estimate` bytes, runs `encode`, and returns the new item's offset. Only
  // the real size can refuse an item.
  Result<int64_t> Ingest(int64_t estimate, const std::function<Result<Frames>()>& encode);

  Outcome WaitForOffset(int64_t offset);
  Outcome Flush();

  // Stops admission, flushes and ends. Succeeds if and only if every item is durable.
  Outcome Close();

  // Ends at once, and returns when the counts are final.
  void Abort();

  // Only for a stream that has closed or failed.
  Result<std::vector<Frames>> Unacked();

  Units units();
  int64_t max_bytes() const { return state_.settings.max_bytes; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  Outcome Refusal() const;
  Outcome Reserve(Lock& lock, int64_t bytes);
  Outcome AwaitItems(Lock& lock, int64_t count);
  Error Timeout(const char* what) const;
  void Cancel();

  State state_;

  // Guarded by the state's mutex.
  std::deque<const void*> waiting_;  // For room, in order, so that a large item is not starved.
  int64_t reserved_bytes_ = 0;
  int64_t reserved_items_ = 0;
  bool closing_ = false;

  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread thread_;
};

}  // namespace bowshot::stream

#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace bowshot {
class WorkerSlots;
}

namespace bowshot::run {

// What a task touches. Texts of which one begins with the other stand for the same data.
struct Footprint {
  std::string reads;
  std::string writes;
  bool anything = false;  // It runs hooks or SQL of the user's.
};

// Runs each task in a slot, up to `threads` at once. A task waits for the earlier ones that write
// what it touches or touch what it writes. After `stop`, no further task begins.
void RunInOrder(const std::vector<Footprint>& tasks, int threads, WorkerSlots& slots,
                const std::stop_token& stop, const std::function<void(size_t)>& run);

}  // namespace bowshot::run

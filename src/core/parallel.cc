#include "core/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "core/context.h"

namespace bowshot {
namespace {

arrow::Status Caught(const std::function<arrow::Status()>& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory. Lower --memory or --threads");
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError(error.what());
  }
}

}  // namespace

arrow::Status RunTogether(Context& context, int count,
                          const std::function<arrow::Status(int)>& work) {
  std::mutex mutex;
  arrow::Status first;
  const auto run = [&](const std::function<arrow::Status()>& call) {
    const arrow::Status status = Caught(call);
    if (status.ok()) return;
    {
      const std::lock_guard lock(mutex);
      // A cancellation is the echo of another thread's failure, which may be reported later.
      if (first.ok() || (first.IsCancelled() && !status.IsCancelled())) first = status;
    }
    context.RequestStop();
  };
  {
    std::vector<std::jthread> threads;
    run([&] {
      for (int i = 1; i < count; ++i)
        threads.emplace_back([&, i] { run([&] { return work(i); }); });
      return count > 0 ? work(0) : arrow::Status::OK();
    });
  }
  return first;
}

arrow::Status ParallelFor(Context& context, int64_t count,
                          const std::function<arrow::Status(int64_t)>& task) {
  std::atomic<int64_t> next = 0;
  const auto threads = static_cast<int>(std::min<int64_t>(count, context.threads()));
  return RunTogether(context, threads, [&](int) {
    for (int64_t i = next++; i < count; i = next++) {
      ARROW_RETURN_NOT_OK(context.CheckStop());
      ARROW_RETURN_NOT_OK(task(i));
    }
    return arrow::Status::OK();
  });
}

}  // namespace bowshot

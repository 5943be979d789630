#pragma once

#include <cstdint>
#include <functional>

#include <arrow/status.h>

namespace bowshot {

class Context;

// Runs `work(0)` to `work(count - 1)` at once, each on a thread of its own, and waits for all.
// The first failure stops the context and is returned. Exceptions become statuses.
arrow::Status RunTogether(Context& context, int count,
                          const std::function<arrow::Status(int)>& work);

// Runs `task(0)` to `task(count - 1)`, begun in that order, on the context's threads.
arrow::Status ParallelFor(Context& context, int64_t count,
                          const std::function<arrow::Status(int64_t)>& task);

}  // namespace bowshot

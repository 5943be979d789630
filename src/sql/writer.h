#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "core/context.h"
#include "core/sink.h"
#include "sql/feed.h"
#include "sql/load_plan.h"

namespace bowshot::sql {

// What the writers of one load share.
struct Writers {
  const LoadPlan& plan;
  const Context& context;
  bool ordered = false;  // Segments go to the one feed in their order.

  std::mutex mutex;
  std::condition_variable_any turn_passed;
  int64_t turn = 0;   // The first segment that has not ended.
  Findings findings;  // Of the writers that have finished.
};

// Returns a writer that looks at each batch, numbers its rows if the plan says so, and passes it
// on.
std::unique_ptr<Writer> MakeWriter(Writers& shared, Feed& feed);

}  // namespace bowshot::sql

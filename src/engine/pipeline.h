#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/result.h>

#include "core/sink.h"

namespace bowshot {

class Context;
struct Pass;

struct Staged {
  std::vector<Receipt> receipts;
  int64_t rows = 0;
  int64_t bytes = 0;
};

// Returns how many writers Stage() uses at most.
int WorkerCount(const Context& context, const Pass& pass, int max_writers);

// Moves every row of the pass into writers of the sink, cast to `schema`. Does not commit.
//
// Each worker reads, casts and writes its own splits, so that a batch stays in one core's cache.
// Where that would leave cores idle, because there is one split or one writer, a single thread
// reads and deals the rows out through RecordStreams.
arrow::Result<Staged> Stage(Context& context, const Pass& pass,
                            const std::shared_ptr<arrow::Schema>& schema, Sink& sink,
                            int max_writers);

}  // namespace bowshot

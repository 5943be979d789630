#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/source.h"
#include "engine/gate.h"
#include "engine/transform.h"

namespace bowshot {

class Context;
struct Endpoint;

// One pass over a source, decided but not begun.
struct Pass {
  std::shared_ptr<arrow::Schema> schema;
  LaneChoice lane;
  ReadPlan plan;
  bool ordered = false;
  bool serial = false;            // All splits must go through one reader.
  std::optional<KeyRange> range;  // Bounds as they were read.
  // Reads some of the plan's splits in turn, as batches of `schema`. Thread-safe.
  std::function<std::unique_ptr<BatchReader>(std::vector<Split>)> open;
};

// A source, with whatever of the job's selection it cannot apply itself.
class Reading {
 public:
  // Opens the job's source. `hints` has what the target told of itself.
  static arrow::Result<Reading> OfJob(const Endpoint& endpoint, ReadRequest hints,
                                      Context& context);

  // Reads all of `source`, as it is.
  Reading(std::shared_ptr<Source> source, Context& context);

  Source& source() const { return *source_; }

  // Has each pass read only the job's range of its update key. `watermark` may be null.
  void ReadRangeFrom(std::shared_ptr<arrow::Scalar> watermark);
  void StampRows(int64_t microseconds) { steps_.loaded_at = microseconds; }

  // The columns that a pass would give.
  arrow::Result<std::shared_ptr<arrow::Schema>> schema() const;

  // Plans a pass over the source as its schema now stands.
  arrow::Result<Pass> Plan() const;

 private:
  std::shared_ptr<Source> source_;
  Context* context_;
  bool pushdown_ = false;
  TransformSteps steps_;
  std::optional<int64_t> limit_;
  std::optional<std::shared_ptr<arrow::Scalar>> watermark_;
};

// Runs `attempt`. If a guessed type turns out wrong, or a column may yet turn up, surveys the
// sources and runs it once more. A failed attempt must leave nothing behind.
arrow::Status StartOverOnMiss(Context& context, const std::vector<Source*>& sources,
                              const std::function<arrow::Status()>& attempt);

}  // namespace bowshot

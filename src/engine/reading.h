#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/source.h"
#include "engine/gate.h"
#include "engine/metadata_columns.h"
#include "engine/transform.h"

namespace bowshot {

class Context;
struct Endpoint;

// One pass over a source, decided but not begun.
struct Pass {
  std::shared_ptr<arrow::Schema> schema;
  arrow::FieldVector stored;  // The source's own field for each column that it has one for.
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
  // Opens the job's source. `hints` has the query, and what the target told of itself.
  static arrow::Result<Reading> OfJob(const Endpoint& endpoint, ReadRequest hints,
                                      Context& context);

  // Reads all of `source`, as it is.
  Reading(std::shared_ptr<Source> source, Context& context);

  Source& source() const { return *source_; }

  // Has each pass read only the job's range of its update key. `watermark` may be null.
  void ReadRangeFrom(std::shared_ptr<arrow::Scalar> watermark);
  void Add(MetadataColumns metadata) { metadata_ = std::move(metadata); }

  // The columns that a pass would give.
  arrow::Result<std::shared_ptr<arrow::Schema>> schema() const;

  // Plans a pass over the source as its schema now stands.
  arrow::Result<Pass> Plan() const;

 private:
  struct Chain;

  arrow::Status Open(const Endpoint& endpoint, const ReadRequest& request);
  arrow::Status OpenWithPushdown(const Endpoint& endpoint, ReadRequest request);
  arrow::Status OpenWithout(const Endpoint& endpoint, ReadRequest request);
  // Sets the range of the pass, and returns it if the source is to apply it.
  arrow::Result<std::optional<KeyRange>> PlanRange(const Transform& transform, Pass& pass) const;
  arrow::Status KeepNewFiles(std::vector<Split>& splits) const;

  std::shared_ptr<Source> source_;
  Context* context_;
  bool pushdown_ = false;
  TransformSteps steps_;
  MetadataColumns metadata_;
  int64_t offset_ = 0;
  std::optional<int64_t> limit_;
  std::optional<std::shared_ptr<arrow::Scalar>> watermark_;
};

}  // namespace bowshot

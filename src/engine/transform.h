#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/predicate.h"

namespace bowshot {

// What is done to each batch between source and sink, in this order.
struct TransformSteps {
  arrow::FieldVector casts;
  std::vector<std::shared_ptr<const Predicate>> filters;
  std::vector<std::string> select;  // Empty for all.
  // Microseconds since 1970, for a last column `_sling_loaded_at`.
  std::optional<int64_t> loaded_at;
};

// The steps, bound to the schema of a source. Thread-safe.
class Transform {
 public:
  static arrow::Result<Transform> Bind(TransformSteps steps, const arrow::Schema& input);

  const std::shared_ptr<arrow::Schema>& schema() const { return output_; }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Apply(
      std::shared_ptr<arrow::RecordBatch> batch) const;

 private:
  Transform() = default;

  TransformSteps steps_;
  std::shared_ptr<arrow::Schema> cast_;
  std::vector<int> selected_;
  std::shared_ptr<arrow::Schema> output_;
};

}  // namespace bowshot

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/job.h"
#include "core/predicate.h"

namespace bowshot {

struct ColumnStep;

// What is done to each batch between source and sink. Columns have the source's names.
struct TransformSteps {
  // Casts come first, so that the filter compares what the user declared; but a column with
  // transforms is cast after those, which may be what makes its values fit.
  arrow::FieldVector casts;
  std::shared_ptr<const Predicate> filter;
  std::vector<std::string> select;
  std::vector<Job::ColumnSteps> transforms;
  Casing casing = Casing::kSource;
};

// The steps, bound to the schema of a source. Thread-safe.
class Transform {
 public:
  static arrow::Result<Transform> Bind(const TransformSteps& steps, const arrow::Schema& input);

  const std::shared_ptr<arrow::Schema>& schema() const { return output_; }

  // The input column that an output column is made from, and whether that changes its values.
  int SourceOf(int column) const { return columns_[column].source; }
  bool Rewrites(int column) const { return !columns_[column].steps.empty(); }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Apply(
      std::shared_ptr<arrow::RecordBatch> batch) const;

 private:
  struct Column {
    int source = 0;
    std::vector<const ColumnStep*> steps;
  };

  Transform() = default;

  std::shared_ptr<arrow::Schema> cast_;  // Null when nothing is cast before the filter.
  std::shared_ptr<const Predicate> filter_;
  std::vector<Column> columns_;
  std::shared_ptr<arrow::Schema> output_;
};

// Returns the rows for which the predicate is true. Columns are of plain or dictionary types.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> Filter(
    const std::shared_ptr<arrow::RecordBatch>& batch, const Predicate& predicate);

// Takes the primary key's labels off the fields.
void ForgetPrimaryKey(arrow::FieldVector& fields);

}  // namespace bowshot

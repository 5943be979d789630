#include "sql/conform.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/cast.h"
#include "core/error.h"

namespace bowshot::sql {
namespace {

class ConformingReader final : public BatchReader {
 public:
  ConformingReader(std::unique_ptr<BatchReader> rows, std::shared_ptr<arrow::Schema> schema,
                   std::vector<bool> guessed)
      : rows_(std::move(rows)), schema_(std::move(schema)), guessed_(std::move(guessed)) {
    guessed_.resize(schema_->num_fields());
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    ARROW_ASSIGN_OR_RAISE(const auto batch, rows_->Next());
    if (batch == nullptr) return nullptr;
    if (batch->num_columns() != schema_->num_fields()) {
      return arrow::Status::Invalid("the source's columns changed during the copy");
    }
    arrow::ArrayVector columns;
    for (int i = 0; i < batch->num_columns(); ++i) {
      const arrow::Field& field = *schema_->field(i);
      auto cast = Cast(batch->column(i), field);
      if (guessed_[i] && cast.status().IsInvalid()) return GuessMissed(cast.status().message());
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), std::move(cast));
    }
    return arrow::RecordBatch::Make(schema_, batch->num_rows(), std::move(columns));
  }

 private:
  static arrow::Result<std::shared_ptr<arrow::Array>> Cast(
      const std::shared_ptr<arrow::Array>& values, const arrow::Field& field) {
    if (!field.nullable() && values->null_count() > 0) {
      return Refusal(field.name(), "NULL", "was read from a column that is NOT NULL", "");
    }
    return CastExactly(values, field.type(), field.name());
  }

  const std::unique_ptr<BatchReader> rows_;
  const std::shared_ptr<arrow::Schema> schema_;
  std::vector<bool> guessed_;
};

}  // namespace

std::unique_ptr<BatchReader> Conform(std::unique_ptr<BatchReader> rows,
                                     std::shared_ptr<arrow::Schema> schema,
                                     std::vector<bool> guessed) {
  return std::make_unique<ConformingReader>(std::move(rows), std::move(schema), std::move(guessed));
}

}  // namespace bowshot::sql

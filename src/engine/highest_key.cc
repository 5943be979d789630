#include "engine/highest_key.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>

#include "core/cast.h"
#include "core/kernels.h"
#include "core/types.h"
#include "engine/readers.h"
#include "engine/reading.h"

namespace bowshot {

void HighestKey::Watch(Pass& pass, int column) {
  // Arrow does not order UUIDs, intervals or lists, and bytes have no text to report.
  const arrow::Type::type id = PlainType(pass.schema->field(column)->type())->id();
  if (id == arrow::Type::EXTENSION || id == arrow::Type::BINARY ||
      id == arrow::Type::FIXED_SIZE_BINARY || arrow::is_interval(id) || arrow::is_nested(id)) {
    return;
  }
  pass.open = [this, column, open = std::move(pass.open)](std::vector<Split> splits) {
    return MapBatches(
        open(std::move(splits)),
        [this, column](const auto& batch) -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
          ARROW_RETURN_NOT_OK(See(batch->column(column)));
          return batch;
        });
  };
}

arrow::Status HighestKey::See(const std::shared_ptr<arrow::Array>& values) {
  if (values->null_count() == values->length()) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto plain, CastExactly(values, PlainType(values->type()), ""));
  ARROW_ASSIGN_OR_RAISE(auto highest, CallKernel("max", {plain}));
  const std::lock_guard lock(mutex_);
  if (highest_) {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(plain->type()));
    ARROW_RETURN_NOT_OK(builder->AppendScalars({highest_, highest.scalar()}));
    ARROW_ASSIGN_OR_RAISE(const auto both, builder->Finish());
    ARROW_ASSIGN_OR_RAISE(highest, CallKernel("max", {both}));
  }
  highest_ = highest.scalar();
  return arrow::Status::OK();
}

arrow::Result<std::string> HighestKey::Text() const {
  if (!highest_ || !highest_->is_valid) return "";
  ARROW_ASSIGN_OR_RAISE(const auto text, CastExactly(*highest_, arrow::utf8(), ""));
  return std::string(static_cast<const arrow::StringScalar&>(*text).view());
}

}  // namespace bowshot

// A condition that parses evaluates without a crash, and never prunes a row that it matches.

#include <memory>
#include <optional>
#include <string_view>

#include <arrow/array.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/predicate.h"
#include "core/types.h"
#include "fuzzing.h"

namespace bowshot {
namespace {

std::shared_ptr<arrow::RecordBatch> MakeRows() {
  const auto type = arrow::struct_({{"i", arrow::int64()},
                                    {"u", arrow::uint8()},
                                    {"f", arrow::float64()},
                                    {"n", arrow::decimal128(6, 2)},
                                    {"s", arrow::utf8()},
                                    {"b", arrow::boolean()},
                                    {"d", arrow::date32()},
                                    {"t", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")}});
  return Require(
      arrow::RecordBatch::FromStructArray(Require(arrow::json::ArrayFromJSONString(type, R"([
          [1, 0, 0.5, "1.25", "a", true, 19724, "2024-01-02T03:04:05Z"],
          [-9223372036854775808, 255, -1e300, "-9999.99", "é%'", false, 0, "1970-01-01T00:00:00Z"],
          [null, null, null, null, null, null, null, null]])"))));
}

std::optional<ColumnBounds> BoundsOf(const arrow::RecordBatch& rows, int64_t row,
                                     std::string_view name) {
  const auto column = FindColumn(rows.schema()->fields(), name);
  if (!column) return std::nullopt;
  const auto value = Require(rows.column(*column)->GetScalar(row));
  if (!value->is_valid) return ColumnBounds{.may_have_values = false};
  return ColumnBounds{.min = value, .max = value, .may_have_nulls = false};
}

}  // namespace

void Fuzz(std::string_view input) {
  static const auto rows = MakeRows();
  const auto predicate = Predicate::Parse(input).ValueOr(nullptr);
  if (!predicate) return;
  const auto result = predicate->Evaluate(*rows).ValueOr(nullptr);
  if (!result) return;

  Require(result->type_id() == arrow::Type::BOOL && result->length() == rows->num_rows(),
          "a verdict for each row");
  const auto& verdicts = static_cast<const arrow::BooleanArray&>(*result);
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    const bool kept =
        predicate->MayMatch([&](std::string_view name) { return BoundsOf(*rows, row, name); });
    Require(kept || verdicts[row] != true, "a row that matches is not pruned");
  }
}

}  // namespace bowshot

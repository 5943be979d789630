#include "engine/transform.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot {
namespace {

using FieldPtr = std::shared_ptr<arrow::Field>;

constexpr std::string_view kLoadedAt = "_sling_loaded_at";

bool IsKey(const FieldPtr& field) { return Label(*field, kPrimaryKeyKey).has_value(); }

// The labels that describe the source's type no longer hold.
FieldPtr Retyped(const FieldPtr& field, const std::shared_ptr<arrow::DataType>& type) {
  const auto position = Label(*field, kPrimaryKeyKey);
  const FieldPtr bare = arrow::field(field->name(), type, field->nullable());
  return position ? WithLabel(bare, kPrimaryKeyKey, *position) : bare;
}

FieldPtr WithoutKeyLabel(const FieldPtr& field) {
  if (!IsKey(field)) return field;
  const auto labels = field->metadata()->Copy();
  ARROW_UNUSED(labels->Delete(kPrimaryKeyKey));
  return field->WithMetadata(labels);
}

arrow::Result<std::vector<int>> Positions(const arrow::FieldVector& fields,
                                          const std::vector<std::string>& names) {
  std::vector<int> positions(names.empty() ? fields.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int position, RequireColumn(fields, name, "--select"));
    if (std::ranges::count(positions, position) > 0) {
      return UsageError("--select names column " + Quote(name) + " twice");
    }
    positions.push_back(position);
  }
  return positions;
}

}  // namespace

arrow::Result<Transform> Transform::Bind(TransformSteps steps, const arrow::Schema& input) {
  arrow::FieldVector fields = input.fields();
  for (const FieldPtr& cast : steps.casts) {
    ARROW_ASSIGN_OR_RAISE(const int i, RequireColumn(fields, cast->name(), "--columns"));
    fields[i] = Retyped(fields[i], cast->type());
  }
  std::vector<std::string> filtered;
  for (const auto& filter : steps.filters) filter->ListColumns(filtered);
  for (const std::string& name : filtered) {
    ARROW_RETURN_NOT_OK(RequireColumn(fields, name, "--where"));
  }
  for (FieldPtr& field : fields) {
    // Arrow cannot filter every layout.
    if (!filtered.empty() && field->type()->id() != arrow::Type::DICTIONARY) {
      field = field->WithType(PlainType(field->type()));
    }
  }

  Transform transform;
  transform.cast_ = arrow::schema(fields);
  ARROW_ASSIGN_OR_RAISE(transform.selected_, Positions(fields, steps.select));
  arrow::FieldVector output;
  for (const int i : transform.selected_) output.push_back(fields[i]);
  // Part of a key is no key, and a snapshot repeats its keys.
  if (std::ranges::count_if(output, IsKey) < std::ranges::count_if(fields, IsKey) ||
      steps.loaded_at) {
    std::ranges::transform(output, output.begin(), WithoutKeyLabel);
  }
  if (steps.loaded_at) {
    if (FindColumn(output, kLoadedAt)) {
      return UsageError("--mode snapshot adds the column " + Quote(kLoadedAt) +
                        ", which the source already has. Leave it out with --select");
    }
    output.push_back(
        arrow::field(std::string(kLoadedAt), arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")));
  }
  // What a file says of its schema as a whole may be untrue of other columns or rows.
  const bool whole = steps.select.empty() && steps.casts.empty() && steps.filters.empty();
  transform.output_ = arrow::schema(output, whole ? input.metadata() : nullptr);
  transform.steps_ = std::move(steps);
  return transform;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Transform::Apply(
    std::shared_ptr<arrow::RecordBatch> batch) const {
  if (!steps_.casts.empty() || !steps_.filters.empty()) {
    ARROW_ASSIGN_OR_RAISE(batch, CastExactly(batch, cast_));
  }
  for (const auto& filter : steps_.filters) {
    ARROW_ASSIGN_OR_RAISE(const auto keep, filter->Evaluate(*batch));
    if (static_cast<const arrow::BooleanArray&>(*keep).true_count() == batch->num_rows()) continue;
    ARROW_ASSIGN_OR_RAISE(const auto kept, CallKernel("filter", {batch, keep}));
    batch = kept.record_batch();
  }
  arrow::ArrayDataVector columns;
  columns.reserve(output_->num_fields());
  for (const int i : selected_) columns.push_back(batch->column_data(i));
  if (steps_.loaded_at) {
    const arrow::TimestampScalar now(*steps_.loaded_at, output_->fields().back()->type());
    ARROW_ASSIGN_OR_RAISE(const auto stamps, arrow::MakeArrayFromScalar(now, batch->num_rows()));
    columns.push_back(stamps->data());
  }
  return arrow::RecordBatch::Make(output_, batch->num_rows(), std::move(columns));
}

}  // namespace bowshot

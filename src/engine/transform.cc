#include "engine/transform.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/column_names.h"
#include "engine/column_steps.h"

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using FieldPtr = std::shared_ptr<arrow::Field>;
using TypePtr = std::shared_ptr<arrow::DataType>;
using Steps = std::vector<const ColumnStep*>;

bool IsKey(const FieldPtr& field) { return Label(*field, kPrimaryKeyKey).has_value(); }

// The labels that describe the source's type no longer hold.
FieldPtr Retyped(const FieldPtr& field, const TypePtr& type) {
  const auto position = Label(*field, kPrimaryKeyKey);
  const FieldPtr bare = arrow::field(field->name(), type, field->nullable());
  return position ? WithLabel(bare, kPrimaryKeyKey, *position) : bare;
}

// Returns the transforms of each input column.
arrow::Result<std::vector<Steps>> StepsByColumn(const std::vector<Job::ColumnSteps>& transforms,
                                                const arrow::FieldVector& fields) {
  std::vector<Steps> by_column(fields.size());
  for (const auto& [column, names] : transforms) {
    for (const std::string& name : names) {
      ARROW_ASSIGN_OR_RAISE(const ColumnStep* step, ColumnStep::Named(name));
      if (column != "*") {
        ARROW_ASSIGN_OR_RAISE(const int index, RequireColumn(fields, column, "--transforms"));
        by_column[index].push_back(step);
        continue;
      }
      for (size_t i = 0; i < fields.size(); ++i) {
        if (PlainType(fields[i]->type())->Equals(*step->input())) by_column[i].push_back(step);
      }
    }
  }
  return by_column;
}

// Returns the type declared for each input column, or null. "*" stands for all the others.
arrow::Result<std::vector<TypePtr>> CastsByColumn(const arrow::FieldVector& casts,
                                                  const arrow::FieldVector& fields) {
  const auto all = FindColumn(casts, "*");
  std::vector<TypePtr> by_column(fields.size(), all ? casts[*all]->type() : nullptr);
  for (const FieldPtr& cast : casts) {
    if (cast->name() == "*") continue;
    ARROW_ASSIGN_OR_RAISE(const int index, RequireColumn(fields, cast->name(), "--columns"));
    by_column[index] = cast->type();
  }
  return by_column;
}

// Arrow cannot filter every layout.
arrow::Status ReadyToFilter(const Predicate& filter, arrow::FieldVector& fields) {
  std::vector<std::string> tested;
  filter.ListColumns(tested);
  for (const std::string& name : tested)
    ARROW_RETURN_NOT_OK(RequireColumn(fields, name, "--where"));
  for (FieldPtr& field : fields) {
    if (field->type()->id() != arrow::Type::DICTIONARY)
      field = field->WithType(PlainType(field->type()));
  }
  return arrow::Status::OK();
}

// Columns that had one name in the source are the source's matter.
arrow::Status RefuseCollisions(const arrow::FieldVector& input,
                               const std::vector<SelectedColumn>& selected,
                               const arrow::FieldVector& output) {
  std::map<std::string_view, int> sources;
  for (size_t i = 0; i < output.size(); ++i) {
    const auto [other, added] = sources.emplace(output[i]->name(), selected[i].source);
    const std::string& first = input[other->second]->name();
    const std::string& second = input[selected[i].source]->name();
    if (!added && (first != second || other->second == selected[i].source)) {
      return UsageError("columns " + Quote(first) + " and " + Quote(second) +
                        " would both be named " + Quote(output[i]->name()) +
                        ". Rename one with --select 'OLD as NEW'");
    }
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<Transform> Transform::Bind(const TransformSteps& steps, const arrow::Schema& input) {
  arrow::FieldVector fields = input.fields();
  ARROW_ASSIGN_OR_RAISE(const auto rewrites, StepsByColumn(steps.transforms, fields));
  ARROW_ASSIGN_OR_RAISE(const auto casts, CastsByColumn(steps.casts, fields));
  for (size_t i = 0; i < fields.size(); ++i) {
    if (casts[i] && rewrites[i].empty()) fields[i] = Retyped(fields[i], casts[i]);
  }
  Transform transform;
  transform.filter_ = steps.filter;
  if (steps.filter) ARROW_RETURN_NOT_OK(ReadyToFilter(*steps.filter, fields));
  if (steps.filter || !steps.casts.empty()) transform.cast_ = arrow::schema(fields);

  ARROW_ASSIGN_OR_RAISE(const auto selected, Select(fields, steps.select));
  arrow::FieldVector output;
  for (const auto& [source, name] : selected) {
    FieldPtr field = fields[source]->WithName(Cased(name, steps.casing));
    if (!rewrites[source].empty()) {
      // Rewritten values may be NULL, and may repeat.
      field = arrow::field(field->name(),
                           casts[source] ? casts[source] : rewrites[source].back()->output());
    }
    output.push_back(std::move(field));
    transform.columns_.push_back({source, rewrites[source]});
  }
  ARROW_RETURN_NOT_OK(RefuseCollisions(fields, selected, output));
  // Part of a key is no key.
  if (std::ranges::count_if(output, IsKey) != std::ranges::count_if(fields, IsKey))
    ForgetPrimaryKey(output);
  // What a file says of its schema as a whole may be untrue of other columns or rows.
  const bool whole = !steps.filter && arrow::Schema(output).Equals(input);
  transform.output_ = arrow::schema(output, whole ? input.metadata() : nullptr);
  return transform;
}

arrow::Result<BatchPtr> Transform::Apply(BatchPtr batch) const {
  if (cast_) {
    ARROW_ASSIGN_OR_RAISE(batch, CastExactly(batch, cast_));
  }
  if (filter_) {
    ARROW_ASSIGN_OR_RAISE(batch, Filter(batch, *filter_));
  }
  arrow::ArrayDataVector columns;
  columns.reserve(columns_.size());
  for (const auto& [source, steps] : columns_) {
    const arrow::Field& field = *output_->field(static_cast<int>(columns.size()));
    columns.push_back(batch->column_data(source));
    if (steps.empty()) continue;
    std::shared_ptr<arrow::Array> values = batch->column(source);
    for (const ColumnStep* step : steps) {
      ARROW_ASSIGN_OR_RAISE(values, CastExactly(values, step->input(), field.name()));
      ARROW_ASSIGN_OR_RAISE(values, step->apply(values));
    }
    ARROW_ASSIGN_OR_RAISE(values, CastExactly(values, field.type(), field.name()));
    columns.back() = values->data();
  }
  return arrow::RecordBatch::Make(output_, batch->num_rows(), std::move(columns));
}

arrow::Result<BatchPtr> Filter(const BatchPtr& batch, const Predicate& predicate) {
  ARROW_ASSIGN_OR_RAISE(const auto keep, predicate.Evaluate(*batch));
  if (static_cast<const arrow::BooleanArray&>(*keep).true_count() == batch->num_rows())
    return batch;
  ARROW_ASSIGN_OR_RAISE(const auto kept, CallKernel("filter", {batch, keep}));
  return kept.record_batch();
}

void ForgetPrimaryKey(arrow::FieldVector& fields) {
  for (FieldPtr& field : fields) {
    if (!IsKey(field)) continue;
    const auto labels = field->metadata()->Copy();
    ARROW_UNUSED(labels->Delete(kPrimaryKeyKey));
    field = field->WithMetadata(labels);
  }
}

}  // namespace bowshot

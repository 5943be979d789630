#include "connector/file/read/path_columns.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "connector/file/hive.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/predicate.h"
#include "core/strings.h"
#include "core/text/guess.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

struct Texts {
  std::string column;
  std::vector<std::optional<std::string>> by_file;
};

std::vector<Texts> TextsOf(std::span<const ListedFile> files) {
  std::vector<Texts> columns;
  for (size_t file = 0; file < files.size(); ++file) {
    for (PartitionValue& value : PartitionValues(files[file].folders)) {
      auto texts = std::ranges::find(columns, value.column, &Texts::column);
      if (texts == columns.end()) texts = columns.insert(texts, {value.column});
      texts->by_file.resize(files.size());
      texts->by_file[file] = std::move(value.text);
    }
  }
  return columns;
}

arrow::Result<ArrayPtr> ArrayOf(const Texts& texts) {
  arrow::StringBuilder builder;
  for (const auto& text : texts.by_file) {
    ARROW_RETURN_NOT_OK(text ? builder.Append(*text) : builder.AppendNull());
  }
  ARROW_ASSIGN_OR_RAISE(auto array, builder.Finish());
  if (array->ValidateFull().ok()) return array;
  return arrow::Status::Invalid("a partition folder of ", Quote(Escape(texts.column)),
                                " has a value that is not UTF-8");
}

std::shared_ptr<arrow::DataType> GuessType(const Texts& texts) {
  TypeGuess guess;
  for (const auto& text : texts.by_file) {
    if (text && text->empty()) return arrow::utf8();
    if (text) guess.Observe(*text);
  }
  return guess.empty() ? arrow::utf8() : guess.type();
}

// Returns null unless each value would be spelt as its folder spells it. Otherwise the folders
// v=1.1 and v=1.10 would become one value.
ArrayPtr InTypeIfFaithful(const ArrayPtr& texts, const std::shared_ptr<arrow::DataType>& type) {
  const auto values = CastExactly(texts, type, "");
  const auto spelt = values.ok() ? CastExactly(*values, arrow::utf8(), "") : values;
  return spelt.ok() && (*spelt)->Equals(texts) ? *values : nullptr;
}

}  // namespace

arrow::Result<PathColumns> PathColumns::Of(std::span<const ListedFile> files,
                                           const arrow::Schema& sample,
                                           const ReadRequest& request) {
  const std::vector<RemovedColumn> removed = RemovedColumnsOf(sample);
  PathColumns columns;
  for (const Texts& column : TextsOf(files)) {
    const std::string& name = column.column;
    const auto is_it = [&](const std::string& wanted) { return EqualIgnoringCase(wanted, name); };
    const bool wanted = request.columns.empty() || std::ranges::any_of(request.columns, is_it);
    if (!wanted || !sample.GetAllFieldIndices(name).empty()) continue;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr texts, ArrayOf(column));
    const auto record = std::ranges::find(removed, name, [](auto& r) { return r.field->name(); });
    const bool recorded = record != removed.end();

    ArrayPtr values = recorded ? InTypeIfFaithful(texts, record->field->type()) : nullptr;
    std::shared_ptr<arrow::Field> field = values ? record->field : nullptr;
    if (const auto given = request.TypeInsteadOfGuess(name); given && !values) {
      ARROW_ASSIGN_OR_RAISE(values, CastExactly(texts, given, name));
    }
    if (!values) values = InTypeIfFaithful(texts, GuessType(column));
    if (!values) values = texts;
    if (!field) field = arrow::field(name, values->type());

    columns.fields_.push_back(field->WithNullable(field->nullable() || values->null_count() > 0));
    columns.positions_.push_back(recorded ? record->position : INT32_MAX);
    columns.values_.push_back(std::move(values));
  }
  return columns;
}

bool PathColumns::MayMatch(const Predicate& predicate, size_t file) const {
  return predicate.MayMatch([&](std::string_view name) -> std::optional<ColumnBounds> {
    const auto column = FindColumn(fields_, name);
    if (!column) return std::nullopt;
    const auto value = values_[*column]->GetScalar(static_cast<int64_t>(file)).ValueOr(nullptr);
    if (!value) return std::nullopt;
    if (!value->is_valid) return ColumnBounds{.may_have_values = false};
    if (arrow::is_floating(value->type->id()) && !value->Equals(*value))
      return std::nullopt;  // NaN
    return ColumnBounds{.min = value, .max = value, .may_have_nulls = false};
  });
}

void PathColumns::AddTo(arrow::FieldVector& fields) const {
  std::multimap<int, std::shared_ptr<arrow::Field>> by_position;
  for (size_t i = 0; i < fields_.size(); ++i) by_position.emplace(positions_[i], fields_[i]);
  for (const auto& [position, field] : by_position) {
    const auto same_name = [&](const auto& other) { return other->name() == field->name(); };
    if (std::ranges::any_of(fields, same_name)) continue;
    fields.insert(fields.begin() + std::min<int64_t>(position, std::ssize(fields)), field);
  }
}

arrow::Result<std::shared_ptr<arrow::Scalar>> PathColumns::Value(const std::string& column,
                                                                 size_t file) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i]->name() == column) return values_[i]->GetScalar(static_cast<int64_t>(file));
  }
  return nullptr;
}

}  // namespace bowshot::files

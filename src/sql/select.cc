#include "sql/select.h"

#include <algorithm>
#include <numeric>

#include <arrow/type.h>

#include "core/strings.h"
#include "core/types.h"

namespace bowshot::sql {
namespace {

// Whether the text is nothing but line comments. With a quote, it might be the end of a literal.
bool IsComments(std::string_view text) {
  if (text.find_first_of("'\"`$") != std::string_view::npos) return false;
  for (text = Trim(text); text.starts_with("--");)
    text = Trim(text.substr(std::min(text.find('\n'), text.size())));
  return text.empty();
}

std::string WithoutTerminator(std::string_view query) {
  const size_t last = query.rfind(';');
  if (last != std::string_view::npos && IsComments(query.substr(last + 1)))
    query = query.substr(0, last);
  return std::string(query.substr(0, query.find_last_not_of("; \t\r\n") + 1));
}

}  // namespace

std::string Enclose(const std::string& text) {
  const bool commented =
      text.find("--") != std::string::npos || text.find('#') != std::string::npos;
  return "(" + text + (commented ? "\n)" : ")");
}

Select Select::Of(const Dialect& dialect, const ReadRequest& request, const TableName& table) {
  Select select{.from = dialect.Quote(table), .limit = request.limit};
  if (!request.query.empty()) {
    select.query = WithoutTerminator(request.query);
    select.from = Enclose(select.query) + " bowshot_query";
  }
  if (!request.where.empty()) select.conditions.push_back(Enclose(request.where));
  return select;
}

arrow::Status Select::Restrict(const Dialect& dialect, const arrow::FieldVector& fields,
                               const std::optional<KeyRange>& range, const Job& job) {
  if (range) {
    ARROW_ASSIGN_OR_RAISE(const int index, RequireColumn(fields, range->column, "--update-key"));
    const arrow::Field& field = *fields[index];
    ARROW_ASSIGN_OR_RAISE(conditions.emplace_back(),
                          InRange(dialect, dialect.Quote(field.name()), field, *range));
  }
  if (const auto index = FindColumn(fields, range ? range->column : job.update_key);
      index && limit.value_or(0) > 0) {
    order_by = dialect.Ordered(dialect.Quote(fields[*index]->name()), *fields[*index]);
  }
  return arrow::Status::OK();
}

std::string Select::ToSql(const Dialect& dialect) const {
  if (!query.empty() && columns.empty() && conditions.empty() && order_by.empty() && !limit) {
    return query;
  }
  std::string text = "SELECT " + (columns.empty() ? "*" : Join(columns, ", ")) + " FROM " + from;
  if (!conditions.empty()) text += " WHERE " + Join(conditions, " AND ");
  if (!order_by.empty()) text += " ORDER BY " + order_by;
  if (!limit) return text;
  return Fill(dialect.limit, {{"select", text}, {"count", std::to_string(*limit)}});
}

arrow::Result<std::vector<int>> PickColumns(const arrow::FieldVector& fields,
                                            const ReadRequest& request) {
  std::vector<int> picked(request.columns.empty() ? fields.size() : 0);
  std::iota(picked.begin(), picked.end(), 0);
  for (const std::string& name : request.columns) {
    ARROW_ASSIGN_OR_RAISE(picked.emplace_back(), RequireColumn(fields, name, "--select"));
  }
  return picked;
}

void LabelPrimaryKey(const std::vector<std::string>& key, arrow::FieldVector& fields) {
  arrow::FieldVector labelled = fields;
  for (size_t i = 0; i < key.size(); ++i) {
    const auto field =
        std::ranges::find_if(labelled, [&](const auto& each) { return each->name() == key[i]; });
    if (field == labelled.end()) return;
    *field = WithLabel(*field, kPrimaryKeyKey, std::to_string(i + 1));
  }
  fields = std::move(labelled);
}

arrow::Result<std::string> InRange(const Dialect& dialect, const std::string& column,
                                   const arrow::Field& field, const KeyRange& range) {
  std::vector<std::string> bounds;
  for (const auto& [bound, comparison] : {std::pair{range.lower, " >= "}, {range.upper, " <= "}}) {
    if (bound == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(const std::string literal, dialect.Literal(*bound, field));
    bounds.push_back(dialect.Ordered(column, field) + comparison + dialect.Ordered(literal, field));
  }
  if (bounds.empty()) bounds.push_back(column + " IS NOT NULL");
  return "(" + Join(bounds, " AND ") + (range.with_nulls ? " OR " + column + " IS NULL)" : ")");
}

}  // namespace bowshot::sql

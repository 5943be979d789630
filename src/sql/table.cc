#include "sql/table.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::sql {

arrow::Result<TableName> TableName::Parse(std::string_view text) {
  std::vector<std::string> parts = SplitList(text, '.');
  if (parts.empty() || parts.size() > 3 || std::ranges::any_of(parts, &std::string::empty)) {
    return UsageError(Quote(text, '\'') +
                      " is not a table name. Write table or schema.table, with double quotes "
                      "around a part that holds a dot.");
  }
  parts.insert(parts.begin(), 3 - parts.size(), "");
  return TableName{std::move(parts[0]), std::move(parts[1]), std::move(parts[2])};
}

std::string TableName::ToString() const {
  return (catalog.empty() ? "" : catalog + ".") + (schema.empty() ? "" : schema + ".") + name;
}

arrow::FieldVector FieldsOf(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  fields.reserve(columns.size());
  for (const Column& column : columns) fields.push_back(column.field);
  return fields;
}

}  // namespace bowshot::sql

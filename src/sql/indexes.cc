#include "sql/indexes.h"

#include <algorithm>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/strings.h"
#include "sql/load_plan.h"
#include "sql/query.h"

namespace bowshot::sql {

arrow::Result<std::map<std::string, Index>> ListIndexes(Session& session, const Dialect& dialect,
                                                        const TableName& table) {
  const auto text = arrow::field("name", arrow::utf8());
  ARROW_ASSIGN_OR_RAISE(const auto schema,
                        dialect.Literal(arrow::StringScalar(table.schema), *text));
  ARROW_ASSIGN_OR_RAISE(const auto name, dialect.Literal(arrow::StringScalar(table.name), *text));
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      QueryTexts(session, Fill(dialect.list_indexes, {{"schema", schema}, {"name", name}}), 3));
  std::map<std::string, Index> held;
  for (const auto& row : rows) {
    held[row[0]].unique = row[1] == "1";
    held[row[0]].columns.push_back(row[2]);
  }
  return held;
}

arrow::Result<std::vector<Index>> MissingIndexes(Session& session, const Dialect& dialect,
                                                 const Table& table, std::vector<Index> wanted) {
  if (wanted.empty() || !table.exists) return wanted;
  if (dialect.list_indexes.empty()) {
    return arrow::Status::Invalid(
        "this database does not say which indexes a table has, so --index ",
        "and --unique are only for a new table");
  }
  ARROW_ASSIGN_OR_RAISE(auto held, ListIndexes(session, dialect, table.name));
  held[""] = {table.primary_key, true};
  std::erase_if(wanted, [&](const Index& index) {
    return std::ranges::any_of(held, [&](const auto& entry) {
      return (entry.second.unique || !index.unique) &&
             std::ranges::equal(entry.second.columns, index.columns, EqualIgnoringCase);
    });
  });
  return wanted;
}

std::string IndexName(const Dialect& dialect, const TableName& table, const Index& index) {
  const std::string suffix =
      (index.unique ? "_key_" : "_idx_") +
      StableHash(dialect.Quote(table) + dialect.QuoteList(index.columns)).substr(0, 8);
  std::string name = table.name + "_" + Join(index.columns, "_");
  if (dialect.max_name_bytes > 0 && name.size() + suffix.size() > dialect.max_name_bytes) {
    size_t size = dialect.max_name_bytes - suffix.size();
    while (size > 0 && (name[size] & 0xc0) == 0x80) --size;
    name.resize(size);
  }
  return name + suffix;
}

}  // namespace bowshot::sql

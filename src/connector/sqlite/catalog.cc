#include "connector/sqlite/catalog.h"

#include <map>

#include <arrow/type.h>

#include "connector/sqlite/types.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::sqlite {
namespace {

arrow::Status DescribeColumns(const TextQuery& query, bool strict, sql::Table& table) {
  const std::string name = Quote(table.name.name, '\'');
  ARROW_ASSIGN_OR_RAISE(
      const auto rows, query("SELECT name, type, \"notnull\", pk, hidden FROM pragma_table_xinfo(" +
                             name + ", 'main') WHERE hidden <> 1"));
  std::map<int64_t, size_t> key;
  for (const auto& row : rows) {
    // Only in a strict table does ANY mean that there is no affinity.
    const std::string declared = strict && EqualIgnoringCase(row[1], "any") ? "" : row[1];
    if (row[3] != "0") key[ParseInteger(row[3]).value_or(0)] = table.columns.size();
    table.columns.push_back({.field = DeclaredField(row[0], declared, row[2] == "0"),
                             .type_name = TypeName(declared),
                             .generated = row[4] != "0"});
  }
  for (const auto& [position, index] : key) {
    sql::Column& column = table.columns[index];
    table.primary_key.push_back(column.field->name());
    // This is the rowid, where a NULL would turn into the next free number.
    if (key.size() == 1 && EqualIgnoringCase(column.type_name, "integer")) {
      column.field = column.field->WithNullable(false);
    }
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<Relation> Describe(const TextQuery& query, const sql::TableName& name) {
  if (!name.catalog.empty() || !(name.schema.empty() || EqualIgnoringCase(name.schema, "main"))) {
    return UsageError("SQLite has no schema " + Quote(name.schema) +
                      ". Put a table's name in double quotes if it holds a dot");
  }
  Relation relation{.table = {.name = {.schema = "main", .name = name.name}}};
  ARROW_ASSIGN_OR_RAISE(const auto found,
                        query("SELECT name, type, wr, strict FROM pragma_table_list(" +
                              Quote(name.name, '\'') + ") WHERE schema = 'main'"));
  if (found.empty()) return relation;
  const std::vector<std::string>& row = found.front();
  relation.table.name.name = row[0];
  relation.table.exists = true;
  relation.is_view = row[1] == "view";
  ARROW_RETURN_NOT_OK(DescribeColumns(query, row[3] == "1", relation.table));
  if (row[1] != "table" || row[2] == "1") return relation;
  for (const char* alias : {"oid", "_rowid_", "rowid"}) {
    if (!FindColumn(sql::FieldsOf(relation.table.columns), alias)) relation.rowid = alias;
  }
  return relation;
}

}  // namespace bowshot::sqlite

#include "connector/adbc/duckdb/catalog.h"

#include <string>
#include <string_view>

#include <arrow/type.h>

#include "connector/adbc/duckdb/types.h"
#include "core/strings.h"
#include "sql/dialect.h"

namespace bowshot::adbc::duckdb {
namespace {

constexpr std::string_view kHere =
    "lower(database_name) = lower({catalog}) AND lower(schema_name) = lower({schema})";

// Only the table's definition tells a generated column from one with a default.
constexpr std::string_view kColumns = R"(
  SELECT database_name, schema_name, table_name, column_name, data_type, is_nullable,
         contains(replace(sql, '"', ''),
                  replace(column_name || ' ' || data_type, '"', '') || ' GENERATED ALWAYS')
  FROM duckdb_columns() LEFT JOIN duckdb_tables() USING (database_name, schema_name, table_name)
  WHERE {here} AND lower(table_name) = lower({name}) ORDER BY column_index)";

constexpr std::string_view kPrimaryKey = R"(
  SELECT unnest(constraint_column_names) FROM duckdb_constraints()
  WHERE {here} AND table_name = {name} AND constraint_type = 'PRIMARY KEY')";

constexpr std::string_view kReferences = R"(
  SELECT 1 FROM duckdb_constraints() WHERE {here} AND lower(referenced_table) = lower({name}))";

constexpr std::string_view kConstraints = R"(
  SELECT 1 FROM duckdb_constraints()
  WHERE {here} AND table_name = {name} AND constraint_type <> 'NOT NULL'
  UNION ALL SELECT 1 FROM duckdb_indexes() WHERE {here} AND table_name = {name})";

arrow::Result<Rows> Ask(Connection& connection, std::string_view query,
                        const sql::TableName& table) {
  const std::string here = sql::Fill(
      kHere, {{"catalog", Quote(table.catalog, '\'')}, {"schema", Quote(table.schema, '\'')}});
  return connection.QueryText(
      sql::Fill(query, {{"here", here}, {"name", Quote(table.name, '\'')}}));
}

}  // namespace

arrow::Result<sql::Table> DescribeTable(Connection& connection, const sql::TableName& name) {
  // All three parts, since a schema may have the name of the file.
  sql::Table table{.name = name};
  ARROW_ASSIGN_OR_RAISE(const Rows current, connection.QueryText("SELECT current_database()"));
  if (name.catalog.empty()) table.name.catalog = current.at(0).at(0);
  if (name.schema.empty()) table.name.schema = "main";
  if (name.catalog.empty() && name.schema == "temp") table.name = {"temp", "main", name.name};

  ARROW_ASSIGN_OR_RAISE(const Rows columns, Ask(connection, kColumns, table.name));
  if (columns.empty()) {
    ARROW_ASSIGN_OR_RAISE(
        const Rows schemas,
        Ask(connection, "SELECT 1 FROM duckdb_schemas() WHERE {here}", table.name));
    table.schema_exists = !schemas.empty();
    return table;
  }
  table.exists = true;
  table.name = {columns[0].at(0), columns[0].at(1), columns[0].at(2)};
  for (const auto& row : columns) {
    table.columns.push_back(
        {.field = arrow::field(row.at(3), ParseTypeName(row.at(4)).holds, row.at(5) == "true"),
         .type_name = row.at(4),
         .generated = row.at(6) == "true"});
  }
  ARROW_ASSIGN_OR_RAISE(const Rows key, Ask(connection, kPrimaryKey, table.name));
  for (const auto& row : key) table.primary_key.push_back(row.at(0));
  ARROW_ASSIGN_OR_RAISE(const Rows references, Ask(connection, kReferences, table.name));
  table.referenced = !references.empty();
  table.truncatable = true;
  return table;
}

arrow::Result<bool> HasConstraints(Connection& connection, const sql::TableName& table) {
  ARROW_ASSIGN_OR_RAISE(const Rows constraints, Ask(connection, kConstraints, table));
  return !constraints.empty();
}

}  // namespace bowshot::adbc::duckdb

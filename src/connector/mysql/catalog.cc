#include "connector/mysql/catalog.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include <arrow/type.h>

#include "connector/mysql/dialect.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/cursor.h"

namespace bowshot::mysql {
namespace {

constexpr std::string_view kFindTable = R"(
  SELECT table_schema, table_name, engine, data_length FROM information_schema.tables
  WHERE table_schema = {schema} AND LOWER(table_name) = LOWER({name}))";

constexpr std::string_view kFindSchema =
    "SELECT 1 FROM information_schema.schemata WHERE schema_name = {schema}";

constexpr std::string_view kColumns = R"(
  SELECT column_name, column_type, is_nullable, collation_name, column_comment,
         generation_expression
  FROM information_schema.columns WHERE table_schema = {schema} AND table_name = {name}
  ORDER BY ordinal_position)";

constexpr std::string_view kPrimaryKey = R"(
  SELECT column_name FROM information_schema.statistics
  WHERE table_schema = {schema} AND table_name = {name} AND index_name = 'PRIMARY'
  ORDER BY seq_in_index)";

// Triggers are listed only for a user with the TRIGGER privilege, so that is asked too.
constexpr std::string_view kDependents = R"(
  WITH me AS (SELECT CONCAT('''', REPLACE(CURRENT_USER(), '@', '''@'''), '''') AS grantee)
  SELECT
    EXISTS (SELECT 1 FROM information_schema.referential_constraints
            WHERE unique_constraint_schema = {schema} AND referenced_table_name = {name}),
    EXISTS (SELECT 1 FROM information_schema.table_constraints
            WHERE table_schema = {schema} AND table_name = {name}
              AND constraint_type IN ('FOREIGN KEY', 'CHECK'))
    OR EXISTS (SELECT 1 FROM information_schema.triggers
               WHERE event_object_schema = {schema} AND event_object_table = {name}),
    EXISTS (SELECT 1 FROM information_schema.user_privileges p, me
            WHERE CAST(p.grantee AS BINARY) = me.grantee AND privilege_type = 'TRIGGER')
    OR EXISTS (SELECT 1 FROM information_schema.schema_privileges p, me
               WHERE CAST(p.grantee AS BINARY) = me.grantee AND privilege_type = 'TRIGGER'
                 AND {schema} LIKE table_schema))";

arrow::Result<Rows> Ask(Connection& connection, std::string_view query,
                        const sql::TableName& table) {
  return connection.Query(
      sql::Fill(query, {{"schema", TextLiteral(table.schema)}, {"name", TextLiteral(table.name)}}));
}

sql::Column ColumnOf(const std::vector<std::string>& row) {
  const std::string& declared = row.at(1);
  const std::string& collation = row.at(3);
  ColumnType type = ColumnType::Parse(declared).value_or(ColumnType::Named("longtext"));
  type.in_utc = type.in_utc || row.at(4) == kUtcComment;
  return {.field = arrow::field(row.at(0), type.StoredAs(), row.at(2) == "YES"),
          .type_name = declared + (collation.empty() ? "" : " COLLATE " + collation),
          .max_length = type.name.ends_with("char") ? type.size() : 0,
          .generated = !row.at(5).empty()};
}

// Returns what follows a column's type and collation in the text of SHOW CREATE TABLE.
std::string AttributesIn(std::string_view definition, const std::string& column,
                         const std::string& declared) {
  const std::string head = "\n  " + Quote(column, '`') + " " + declared;
  const size_t at = definition.find(head);
  if (at == std::string_view::npos) return "";
  text::Cursor line(definition.substr(at + head.size()));
  for (const std::string_view clause : {" CHARACTER SET ", " COLLATE "}) {
    if (line.Take(clause)) line.TakeWhile([](char c) { return c != ' ' && c != ',' && c != '\n'; });
  }
  const std::string_view rest = line.TakeWhile([](char c) { return c != '\n'; });
  return std::string(Trim(rest.substr(0, rest.size() - (rest.ends_with(',') ? 1 : 0))));
}

}  // namespace

arrow::Result<CatalogTable> LookUpTable(Connection& connection, const sql::TableName& name) {
  if (!name.catalog.empty()) return UsageError("a MySQL table is named TABLE or DATABASE.TABLE");
  CatalogTable described{.table = {.name = name}};
  sql::Table& table = described.table;
  if (name.schema.empty()) {
    ARROW_ASSIGN_OR_RAISE(const Rows current, connection.Query("SELECT DATABASE()"));
    table.name.schema = current.at(0).at(0);
  }
  if (table.name.schema.empty()) {
    return UsageError("name a database in the MySQL URL, or name the table as DATABASE.TABLE");
  }

  ARROW_ASSIGN_OR_RAISE(Rows found, Ask(connection, kFindTable, table.name));
  if (found.size() > 1)
    std::erase_if(found, [&](const auto& row) { return row.at(1) != name.name; });
  if (found.empty()) {
    ARROW_ASSIGN_OR_RAISE(const Rows schemas, Ask(connection, kFindSchema, table.name));
    table.schema_exists = !schemas.empty();
    return described;
  }
  table.exists = true;
  table.name = {.schema = found[0].at(0), .name = found[0].at(1)};
  described.engine = found[0].at(2);
  described.data_bytes = ParseInteger(found[0].at(3)).value_or(0);

  ARROW_ASSIGN_OR_RAISE(const Rows columns, Ask(connection, kColumns, table.name));
  for (const auto& row : columns) {
    table.columns.push_back(ColumnOf(row));
    described.declared.push_back(row.at(1));
  }
  ARROW_ASSIGN_OR_RAISE(const Rows key, Ask(connection, kPrimaryKey, table.name));
  for (const auto& row : key) table.primary_key.push_back(row.at(0));
  return described;
}

arrow::Status DescribeForLoad(Connection& connection, CatalogTable& described) {
  sql::Table& table = described.table;
  if (described.engine.empty()) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Rows shown,
                        connection.Query("SHOW CREATE TABLE " + MakeDialect().Quote(table.name)));
  const std::string& definition = shown.at(0).at(1);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    sql::Column& column = table.columns[i];
    column.attributes = AttributesIn(definition, column.field->name(), described.declared[i]);
  }

  ARROW_ASSIGN_OR_RAISE(const Rows answers, Ask(connection, kDependents, table.name));
  table.referenced = answers.at(0).at(0) == "1";
  const bool has_dependents = answers.at(0).at(1) == "1";
  const bool sees_triggers = answers.at(0).at(2) == "1";
  const bool keeps_history = definition.find(" WITH SYSTEM VERSIONING") != std::string::npos;
  table.swappable = !table.referenced && !has_dependents && sees_triggers && !keeps_history;
  return arrow::Status::OK();
}

arrow::Result<std::vector<std::string>> ListTables(Connection& connection,
                                                   const std::string& database,
                                                   const std::string& prefix) {
  ARROW_ASSIGN_OR_RAISE(const Rows rows,
                        Ask(connection,
                            "SELECT table_name FROM information_schema.tables "
                            "WHERE table_schema = {schema} AND table_name LIKE {name}",
                            {.schema = database, .name = prefix + "%"}));
  std::vector<std::string> names;
  for (const auto& row : rows) {
    if (row.at(0).starts_with(prefix)) names.push_back(row[0]);
  }
  return names;
}

arrow::Result<std::string> ExactCollation(Connection& connection) {
  // MySQL's and MariaDB's. The older utf8mb4_bin takes no notice of trailing spaces.
  ARROW_ASSIGN_OR_RAISE(
      const Rows rows,
      connection.Query("SELECT collation_name FROM information_schema.collations WHERE "
                       "collation_name IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin') ORDER BY 1"));
  return rows.empty() ? "utf8mb4_bin" : rows[0].at(0);
}

std::string ResourceOf(const std::string& server, const sql::TableName& table) {
  return "mysql://" + server + "/" + Quote(table.schema) + "." + Quote(table.name);
}

}  // namespace bowshot::mysql

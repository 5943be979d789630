#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/table.h"

namespace bowshot::sql {

// One SQL literal for each row of an array.
using Literals = std::vector<std::string>;

// Writes NULL, TRUE, FALSE, integers and decimals bare, binary as X'00ff', and all else, floats
// included, as the text of FormatValues() in single quotes. Refuses text that holds a NUL.
arrow::Result<Literals> StandardLiterals(const arrow::Array& values, const arrow::Field& field);

// Everything in which one database's SQL differs from another's. The defaults are standard SQL.
// In templates, names in braces stand for text that is already quoted; an empty template means
// that the database cannot do the thing.
struct Dialect {
  std::string_view name;  // As in kDialectKey.

  // Names.
  char quote = '"';
  size_t max_name_bytes = 0;       // 0 for no limit.
  bool counts_characters = false;  // That limit is in characters instead.
  bool case_blind = false;         // Two columns cannot differ in letter case alone.

  // Types and values.

  // Returns the column to create for a field of a PlainType(): its type name, and the field that
  // loaders want, of the same name and nullability. `key` says that it will be indexed. Required.
  std::function<arrow::Result<Column>(const std::shared_ptr<arrow::Field>& field, bool key)>
      new_column;
  // For a column that takes more than one Arrow type: returns the field in which loaders want
  // `offered` for it, or null for the column's own. A column so answered is never widened.
  std::function<std::shared_ptr<arrow::Field>(const std::shared_ptr<arrow::Field>& offered,
                                              const Column& existing)>
      adapt;
  // For INSERT ... VALUES, and for the bounds of a key range.
  arrow::Result<Literals> (*literals)(const arrow::Array& values,
                                      const arrow::Field& field) = StandardLiterals;
  // Wraps an update key, or a bound of one, so that it sorts as its Arrow values do: text by its
  // bytes, whatever the collation. Null where all do.
  std::string (*ordered)(const std::string& expression, const arrow::Field& field) = nullptr;
  // Wraps a column so that it can be sorted, and is equal only for identical values: not for 'a'
  // and 'A', or 1.0 and 1.00. Null where all are.
  std::string (*exact)(const std::string& expression, const Column& column) = nullptr;
  // True when two values differ, NULL being a value. Empty to update every matched row.
  std::string_view distinct = "{a} IS DISTINCT FROM {b}";

  // Transactions.
  bool transactions = true;
  bool transactional_ddl = true;  // Else DDL commits, and is kept out of transactions.
  // The database takes one writing transaction at a time. A run then has one session and one
  // transaction, which is also its lock, and stages inside it.
  bool single_writer = false;
  // Nothing is to be written outside scratch tables until the source has been read.
  bool always_stage = false;
  // A transaction cannot index a table once it has changed or deleted its rows.
  bool indexes_first = false;

  // Statements.
  std::string_view limit = "{select} LIMIT {count}";
  std::string_view create_schema = "CREATE SCHEMA IF NOT EXISTS {schema}";
  // Empty to call Session::Create() for every table.
  std::string_view create_table = "CREATE TABLE {table} ({columns})";
  // For a database that would name the constraint {name} after the staging table.
  std::string_view not_null = "NOT NULL";
  // For staged rows that will be copied, not renamed, into place.
  std::string_view create_scratch = "CREATE TABLE {table} ({columns})";
  std::string_view scratch_schema;  // Such as "temp". Empty for the target's schema.
  std::string_view drop_table = "DROP TABLE IF EXISTS {table}";
  // {name} is the last part of {new}.
  std::string_view rename_table = "ALTER TABLE {table} RENAME TO {name}";
  // Makes an empty {new} like {table}; without its primary key if there is `add_primary_key`.
  std::string_view clone_table;
  // Puts {new} in the place of {table} in one statement, leaving the old rows in {old}. Empty to
  // drop and rename in a transaction.
  std::string_view swap_tables;
  // Builds a key after the rows are in. Empty to declare it in CREATE TABLE.
  std::string_view add_primary_key;
  // For a clone of a table with a Table::key_name, whose key is built before the swap.
  std::string_view add_named_key =
      "ALTER TABLE {table} ADD CONSTRAINT {old} PRIMARY KEY ({columns})";
  std::string_view rename_key = "ALTER TABLE {table} RENAME CONSTRAINT {old} TO {new}";
  std::string_view add_column = "ALTER TABLE {table} ADD COLUMN {column} {type}";
  // Has {table}, {column}, {type}, and {attributes} for a database that wants them said again.
  std::string_view widen_column;
  std::string_view truncate = "TRUNCATE TABLE {table}";
  // Follows the column list of an INSERT into a table with an identity column.
  std::string_view override_identity;
  // Readies staged rows for a merge by {columns}: ANALYZE {table} ({columns}).
  std::string_view analyze;
  // For a database that joins only through indexes. Has {index}, {table}, {name} and {columns};
  // {index} is qualified as {table} is, and {name} is the last part of {table}.
  std::string_view create_index;

  // Run before and after the statements that match staged rows by the target's primary key, where
  // the planner would rather read the whole target than look them up.
  std::string_view begin_lookups;
  std::string_view end_lookups;

  enum class UpdateForm {
    kFrom,      // UPDATE t SET a = s.a FROM s WHERE ...
    kJoin,      // UPDATE t JOIN s ON ... SET t.a = s.a
    kSubquery,  // UPDATE t SET a = (SELECT ...) WHERE EXISTS ...
  };
  UpdateForm update_form = UpdateForm::kSubquery;

  // The size at which the rows lane ends an INSERT.
  int64_t insert_bytes = 512 << 10;
  int64_t insert_rows = 1000;

  // Selects the schema, name and kind ("view" or any other) of the user's tables and views.
  std::string_view list_tables =
      "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE "
      "LOWER(table_schema) NOT IN ('information_schema', 'pg_catalog')";
  // Selects a row for each column of each index that covers all rows, in the columns' order: the
  // index's name, 1 if it is unique, and the column's name. {schema} and {name} are literals.
  std::string_view list_indexes;
  // {unique} is "UNIQUE " or nothing, and {name} is the last part of {table}.
  std::string_view add_index = "CREATE {unique}INDEX {index} ON {table} ({columns})";

  std::string Quote(std::string_view identifier) const;
  std::string Quote(const TableName& table) const;
  // Returns `"a", "b"`.
  std::string QuoteList(std::span<const std::string> identifiers) const;
  arrow::Result<std::string> Literal(const arrow::Scalar& value, const arrow::Field& field) const;
  std::string Ordered(const std::string& expression, const arrow::Field& field) const;
  std::string Exact(const std::string& expression, const Column& column) const;
};

// Replaces each {name} of a template, in one pass: braces in the values are left alone.
std::string Fill(std::string_view pattern,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> values);

}  // namespace bowshot::sql

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::sql {

// Each part is spelt exactly, without quotes. An empty part is the session's default.
struct TableName {
  std::string catalog;
  std::string schema;
  std::string name;

  // Reads `table`, `schema.table` or `catalog.schema.table`. A part in double quotes may hold dots.
  static arrow::Result<TableName> Parse(std::string_view text);

  // For messages: the parts joined by dots.
  std::string ToString() const;
};

struct Column {
  // The column's own name and nullability, and the Arrow type that it holds.
  std::shared_ptr<arrow::Field> field;
  // As CREATE TABLE takes it, with any collation: a column so declared holds the same values.
  std::string type_name;
  int64_t max_length = 0;  // Of text, in characters. 0 for no limit.
  std::string attributes;  // See Dialect::widen_column.
  bool generated = false;  // Computed from other columns: never written.
  bool identity = false;   // May be inserted, but not updated.
};

// What a database says of a name.
struct Table {
  TableName name;  // As the database spells it, with the default schema filled in.
  bool exists = false;
  bool schema_exists = true;
  std::vector<Column> columns;
  std::vector<std::string> primary_key;
  std::string key_name;  // Of the primary key's constraint, where a swap is to keep it.

  // Another table's foreign key points here, so deleting a row may fail or cascade.
  bool referenced = false;
  // Dialect::truncate works on it, and is undone by a rollback.
  bool truncatable = false;
  // Putting a Dialect::clone_table of it in its place would lose nothing: no view, grant, index,
  // constraint, trigger or partition. Asked again just before the swap.
  bool swappable = false;
  // Run in the publishing transaction once the rows are in, such as to advance sequences.
  std::vector<std::string> after_load;
};

arrow::FieldVector FieldsOf(const std::vector<Column>& columns);

}  // namespace bowshot::sql

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

struct KeyRange;

struct CatalogEntry {
  std::string schema;  // Empty for a file.
  std::string name;    // A file's is its path or URL, without a query, that opens it as a source.
  std::string kind;    // "table", "view" or "file".
};

// What only a database's catalog can do.
class SqlCatalog {
 public:
  virtual ~SqlCatalog() = default;

  // Runs a user's statements, one or several, and commits. Returns the rows changed, or -1.
  virtual arrow::Result<int64_t> Execute(const std::string& statements) = 0;

  // The schema of a table whose name has none.
  virtual arrow::Result<std::string> DefaultSchema() = 0;

  // Pieces of this database's SQL.
  virtual std::string Identifier(std::string_view name) const = 0;
  virtual arrow::Result<std::string> Literal(const arrow::Scalar& value) const = 0;
  virtual arrow::Result<std::string> Condition(const KeyRange& range) const = 0;

  // Returns job options with which every source reads the database as it is now, for as long as
  // the catalog lives. Returns none where that cannot be done.
  virtual arrow::Result<std::map<std::string, std::string>> HoldSnapshot() = 0;
};

// A connection to a place as a whole, not to one of its tables. Not thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Returns, sorted, a database's own tables and views, without partitions or staging tables; or
  // the data files that the location names, which may be none.
  virtual arrow::Result<std::vector<CatalogEntry>> List() = 0;

  // Null for files.
  virtual SqlCatalog* sql() { return nullptr; }
};

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/mysql/connection.h"
#include "sql/table.h"

namespace bowshot::mysql {

// What the catalogue says of a table or view.
struct CatalogTable {
  sql::Table table;
  std::vector<std::string> declared;  // The COLUMN_TYPE of each column.
  std::string engine;                 // Empty for a view.
  int64_t data_bytes = 0;             // An estimate, which may be stale.

  bool innodb() const { return engine == "InnoDB"; }
};

// See sql::Session::Describe(). A schema is a database; the default is that of the connection.
arrow::Result<CatalogTable> LookUpTable(Connection& connection, const sql::TableName& name);

// Fills in what only a load needs: the columns' attributes, and what depends on the table.
arrow::Status DescribeForLoad(Connection& connection, CatalogTable& described);

arrow::Result<std::vector<std::string>> ListTables(Connection& connection,
                                                   const std::string& database,
                                                   const std::string& prefix);

// Returns the collation of this server in which only identical texts are equal.
arrow::Result<std::string> ExactCollation(Connection& connection);

// See TargetTraits::resource.
std::string ResourceOf(const std::string& server, const sql::TableName& table);

}  // namespace bowshot::mysql

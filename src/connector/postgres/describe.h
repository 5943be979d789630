#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/postgres/system_catalog.h"
#include "sql/table.h"

// What the load modes ask of a target, over any connection.
namespace bowshot::postgres {

// See sql::Session::Describe().
arrow::Result<sql::Table> DescribeTable(SystemCatalog& catalog, const sql::TableName& name);

// See sql::Session::ListTables().
arrow::Result<std::vector<std::string>> ListTables(const SystemCatalog& catalog,
                                                   const sql::TableName& table,
                                                   const std::string& prefix);

// Returns the SELECT that takes a table's name for this session.
std::string LockStatement(const sql::TableName& table);

}  // namespace bowshot::postgres

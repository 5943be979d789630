#pragma once

#include <arrow/result.h>

#include "connector/adbc/connection.h"
#include "sql/table.h"

namespace bowshot::adbc::duckdb {

// See sql::Session::Describe(). The schema "temp" is that of temporary tables.
arrow::Result<sql::Table> DescribeTable(Connection& connection, const sql::TableName& name);

// Whether a described table has a key, a check or a unique index, which a row could violate.
arrow::Result<bool> HasConstraints(Connection& connection, const sql::TableName& table);

}  // namespace bowshot::adbc::duckdb

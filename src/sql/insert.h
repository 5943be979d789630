#pragma once

#include <arrow/status.h>

#include "sql/database.h"

namespace bowshot::sql {

// The rows lane of Loader::Load(): INSERT statements of many rows each, with the values written
// by Dialect::literals.
arrow::Status InsertRows(Session& session, const Dialect& dialect, const LoadRequest& request,
                         BatchReader& rows);

// Returns `INSERT INTO table (a, b)`, and what lets it write identity columns.
std::string InsertInto(const Dialect& dialect, const TableName& table,
                       const std::vector<Column>& columns);

}  // namespace bowshot::sql

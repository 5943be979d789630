#pragma once

#include <arrow/status.h>

#include "connector/adbc/connection.h"
#include "sql/database.h"

namespace bowshot::adbc::duckdb {

// The arrow lane of sql::Loader::Load().
arrow::Status IngestRows(Connection& connection, const sql::Dialect& dialect,
                         const sql::LoadRequest& request, BatchReader& rows);

}  // namespace bowshot::adbc::duckdb

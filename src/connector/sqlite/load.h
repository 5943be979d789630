#pragma once

#include <arrow/status.h>

#include "connector/sqlite/connection.h"
#include "sql/database.h"

namespace bowshot::sqlite {

// See sql::Loader. The arrow lane is one INSERT that selects from the batches as from a virtual
// table; the rows lane binds values to a prepared INSERT of many rows.
arrow::Status Load(Connection& connection, const sql::Dialect& dialect,
                   const sql::LoadRequest& request, BatchReader& rows);

}  // namespace bowshot::sqlite

#pragma once

#include <arrow/status.h>

#include "connector/postgres/connection.h"
#include "sql/database.h"

namespace bowshot::postgres {

// See sql::Loader::Load(). Both lanes send the same encoded values: by COPY, or as the parameters
// of INSERT statements.
arrow::Status LoadRows(Connection& connection, const sql::LoadRequest& request, BatchReader& rows,
                       Context& context);

}  // namespace bowshot::postgres

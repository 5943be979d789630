#pragma once

#include <arrow/result.h>

#include "connector/adbc/site.h"

namespace bowshot::adbc::duckdb {

bool IsInMemory(const Location& location);

// Opens a duckdb:// location with the library that is installed with bowshot. Within a process,
// all who open one file share one handle. A file that this made goes again if it stays empty.
arrow::Result<Site> OpenFile(const Location& location, Site::Use use, Context& context);

}  // namespace bowshot::adbc::duckdb

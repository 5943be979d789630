#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/catalog.h"
#include "sql/database.h"

namespace bowshot::sql {

// Connects, and returns the catalog of `database`.
arrow::Result<std::unique_ptr<Catalog>> MakeCatalog(std::unique_ptr<Database> database);

}  // namespace bowshot::sql

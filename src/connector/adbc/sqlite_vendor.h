#pragma once

#include <memory>

#include <arrow/status.h>

#include "connector/adbc/site.h"

namespace bowshot::adbc {

// Stores and reads values as the SQLite connector does, through the ADBC driver.
std::shared_ptr<const Vendor> MakeSqliteVendor();

// Points the settings at the file of a sqlite:// location. Only a load may create it.
arrow::Status NameSqliteFile(const Location& location, Site::Use use, Settings& settings);

}  // namespace bowshot::adbc

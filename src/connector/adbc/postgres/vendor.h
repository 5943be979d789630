#pragma once

#include <memory>

#include <arrow/result.h>

#include "connector/adbc/vendor.h"

namespace bowshot::adbc {

// Creates and loads tables as the Postgres connector does, through the ADBC driver. The vendor
// keeps the connection, to ask the catalogue.
arrow::Result<std::shared_ptr<const Vendor>> MakePostgresVendor(
    std::unique_ptr<Connection> connection);

}  // namespace bowshot::adbc

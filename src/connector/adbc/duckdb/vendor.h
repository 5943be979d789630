#pragma once

#include <memory>

#include "connector/adbc/vendor.h"

namespace bowshot::adbc::duckdb {

std::shared_ptr<const Vendor> MakeVendor();

}  // namespace bowshot::adbc::duckdb

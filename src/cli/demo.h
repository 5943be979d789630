#pragma once

#include <arrow/status.h>

#include "bowshot/copy.h"
#include "cli/console.h"

namespace bowshot::cli {

// Makes a CSV file in a temporary folder, copies it to Parquet, verifies that and prints some rows.
arrow::Status RunDemo(Console& console, const Monitor& monitor);

}  // namespace bowshot::cli

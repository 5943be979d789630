#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/source.h"
#include "format/csv/table.h"
#include "format/text/text_reader.h"

namespace bowshot::csv {

// Parses text that begins with a row. `table` must outlive the result.
arrow::Result<std::unique_ptr<BatchReader>> ParseBatches(const Table& table, TextReader reader);

}  // namespace bowshot::csv

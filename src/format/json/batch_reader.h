#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/source.h"

namespace bowshot {

class TextFile;

namespace json {

class RowReader;
struct Table;

// Puts rows into batches of the table, which outlives the reader as the file does. If the rows
// were cut at a seam that is `unproven`, any fault may come of that, and is a GuessMissed().
arrow::Result<std::unique_ptr<BatchReader>> ReadBatches(std::unique_ptr<RowReader> rows,
                                                        const Table& table, const TextFile& file,
                                                        bool unproven);

}  // namespace json
}  // namespace bowshot

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/source.h"

namespace bowshot {

using BatchFunction = std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>(
    const std::shared_ptr<arrow::RecordBatch>&)>;

// Reads the splits one after another, opening each only when it is reached.
std::unique_ptr<BatchReader> ReadInTurn(Source& source, std::vector<Split> splits);

std::unique_ptr<BatchReader> MapBatches(std::unique_ptr<BatchReader> reader,
                                        BatchFunction function);

// Ends after `rows` rows, and reads no further.
std::unique_ptr<BatchReader> TakeRows(std::unique_ptr<BatchReader> reader, int64_t rows);

}  // namespace bowshot

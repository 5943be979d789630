#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/source.h"

namespace bowshot {

using BatchFunction = std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>(
    const std::shared_ptr<arrow::RecordBatch>&)>;

using OpenSplit = std::function<arrow::Result<std::unique_ptr<BatchReader>>(const Split&)>;

// Reads the splits one after another, opening each only when it is reached.
std::unique_ptr<BatchReader> ReadInTurn(std::vector<Split> splits, OpenSplit open);

std::unique_ptr<BatchReader> MapBatches(std::unique_ptr<BatchReader> reader,
                                        BatchFunction function);

// Skips `offset` rows, and reads no further than `limit` more.
std::unique_ptr<BatchReader> TakeRows(std::unique_ptr<BatchReader> reader, int64_t offset,
                                      int64_t limit);

}  // namespace bowshot

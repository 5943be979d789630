#pragma once

#include <functional>
#include <memory>

#include <arrow/result.h>

#include "connector/file/read/listing.h"
#include "core/source.h"

namespace bowshot::files {

// Opens one file or more as one table, with one schema that is settled before any row is read.
// Files that the predicate rules out by their partition folders are not opened.
arrow::Result<std::unique_ptr<Source>> OpenFileSet(Listing listing, const ReadRequest& request,
                                                   Context& context);

// Calls `visit` with every batch of a reader.
arrow::Status ForEachBatch(
    arrow::Result<std::unique_ptr<BatchReader>> opened,
    const std::function<arrow::Status(const std::shared_ptr<arrow::RecordBatch>&)>& visit);

}  // namespace bowshot::files

#pragma once

#include <memory>

#include "format/format.h"
#include "format/parquet/write/layout.h"

namespace bowshot::parquet_format {

// Returns a writer that takes the blocks of RowGroupEncoders with the same layout. It frees each
// page as soon as the stream has it, and never passes the stream more than 1 MiB at once.
std::unique_ptr<FileWriter> MakeFileWriter(std::shared_ptr<const Layout> layout,
                                           std::shared_ptr<arrow::io::OutputStream> stream);

}  // namespace bowshot::parquet_format

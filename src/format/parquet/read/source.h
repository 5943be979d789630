#pragma once

#include <memory>

#include "format/format.h"

namespace bowshot::parquet_format {

// Parses the footer, once, and keeps no file open.
arrow::Result<std::unique_ptr<Source>> OpenSource(const InputFile& file, const ReadRequest& request,
                                                  Context& context);

}  // namespace bowshot::parquet_format

#pragma once

#include <memory>

#include <arrow/result.h>

#include "format/format.h"

namespace bowshot::json {

// Both write one object on each line, with every column as a key.
arrow::Result<std::unique_ptr<FileEncoding>> EncodeLines(const EncodingRequest& request,
                                                         Context& context);
arrow::Result<std::unique_ptr<FileEncoding>> EncodeArray(const EncodingRequest& request,
                                                         Context& context);

}  // namespace bowshot::json

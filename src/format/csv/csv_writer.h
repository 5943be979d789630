#pragma once

#include <memory>

#include <arrow/result.h>

#include "format/format.h"

namespace bowshot::csv {

arrow::Result<std::unique_ptr<FileEncoding>> MakeEncoding(char usual_delimiter,
                                                          const EncodingRequest& request,
                                                          Context& context);

}  // namespace bowshot::csv

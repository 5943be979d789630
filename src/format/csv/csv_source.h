#pragma once

#include <memory>

#include <arrow/result.h>

#include "format/format.h"

namespace bowshot::csv {

arrow::Result<std::unique_ptr<Source>> OpenSource(char usual_delimiter, const InputFile& file,
                                                  const ReadRequest& request, Context& context);

}  // namespace bowshot::csv

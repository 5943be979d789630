#pragma once

#include <memory>

#include "format/format.h"

namespace bowshot {

// Reads the file format and the stream format, and validates every batch in full.
arrow::Result<std::unique_ptr<Source>> OpenIpcSource(const InputFile& file,
                                                     const ReadRequest& request, Context& context);

}  // namespace bowshot

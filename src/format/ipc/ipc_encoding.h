#pragma once

#include <memory>

#include "format/format.h"

namespace bowshot {

// Writes the file format, or the stream format to a pipe.
arrow::Result<std::unique_ptr<FileEncoding>> MakeIpcEncoding(const EncodingRequest& request,
                                                             Context& context);

}  // namespace bowshot

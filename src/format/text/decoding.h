#pragma once

#include <memory>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

namespace bowshot {

// Decompresses `stored`, which may have many members or frames, and converts it to UTF-8.
arrow::Result<std::shared_ptr<arrow::io::InputStream>> Decode(
    std::shared_ptr<arrow::io::InputStream> stored, arrow::Compression::type compression,
    const std::optional<std::string>& encoding);

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>

#include "format/format.h"

namespace bowshot::parquet_format {

struct Footer {
  // Reads and parses the end of a file.
  static Footer Read(const InputFile& file);

  std::shared_ptr<parquet::FileMetaData> metadata;
  int64_t offset = 0;  // Where the footer begins.
  // For a remote file: the bytes just before the footer that came with it. May be null.
  std::shared_ptr<arrow::Buffer> before;
};

}  // namespace bowshot::parquet_format

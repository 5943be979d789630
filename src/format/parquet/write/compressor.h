#pragma once

#include <memory>

#include "bowshot/parquet_writer.h"
#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {

// Compresses a page that comes in two parts: levels and lengths, which hardly shrink, and then
// values. A codec that met both in one block would stop looking for matches before the values
// began, or give both one Huffman code. Not thread-safe.
class Compressor {
 public:
  static std::unique_ptr<Compressor> Make(const ParquetWriterOptions& options);

  virtual ~Compressor() = default;

  // Either part may be empty. The result lasts until the next call, and while the parts do.
  virtual ByteSpan Compress(ByteSpan head, ByteSpan tail) = 0;
};

}  // namespace bowshot::parquet_format

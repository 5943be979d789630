#pragma once

#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {

// Appends the contents of a raw Snappy block to `out`. Throws if it is damaged.
//
// Most files that are read use Snappy, and the shared build of its library calls through the
// linker's table twice for each literal or copy.
void DecompressSnappy(ByteSpan in, Bytes& out);

}  // namespace bowshot::parquet_format

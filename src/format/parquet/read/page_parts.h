#pragma once

#include <parquet/column_page.h>
#include <parquet/schema.h>

#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {

struct PageParts {
  // Of a data page in either version.
  static PageParts Of(const parquet::DataPage& page, const parquet::ColumnDescriptor& column);

  ByteSpan definition;  // Without a length in front.
  parquet::Encoding::type definition_encoding = parquet::Encoding::RLE;
  ByteSpan values;
};

inline ByteSpan BytesOf(const parquet::Page& page) {
  return {page.data(), static_cast<size_t>(page.size())};
}

}  // namespace bowshot::parquet_format

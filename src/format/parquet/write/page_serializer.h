#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>
#include <parquet/types.h>

#include "format/parquet/codec/memory.h"
#include "format/parquet/write/compressor.h"
#include "format/parquet/write/layout.h"
#include "format/parquet/write/row_group.h"

namespace parquet {
class ColumnChunkMetaDataBuilder;
class PageWriter;
}  // namespace parquet

namespace bowshot::parquet_format {

// Has libparquet's page writer frame and checksum pages of any column, each into a buffer of its
// own size. So workers do all of that, and a dictionary can be made last and written first.
class PageSerializer {
 public:
  explicit PageSerializer(const Layout& layout);
  ~PageSerializer();

  // The page holds `head` and then `tail`. See Compressor.
  Page DataPage(ByteSpan head, ByteSpan tail, int64_t entries, parquet::Encoding::type encoding);
  Page DictionaryPage(ByteSpan contents, int32_t values);

 private:
  class Capture;

  const ParquetWriterOptions& options_;
  std::shared_ptr<Capture> capture_;
  std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> unused_metadata_;
  std::unique_ptr<parquet::PageWriter> writer_;
  std::unique_ptr<Compressor> compressor_;
};

}  // namespace bowshot::parquet_format

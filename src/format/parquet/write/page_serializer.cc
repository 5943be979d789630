#include "format/parquet/write/page_serializer.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>

namespace bowshot::parquet_format {

// Collects what is written for one page.
class PageSerializer::Capture : public arrow::io::OutputStream {
 public:
  explicit Capture(arrow::MemoryPool* pool) : bytes_(pool) {}

  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.Append(static_cast<const uint8_t*>(data), size);
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return bytes_.size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::shared_ptr<arrow::Buffer> Take() { return bytes_.Take(); }

 private:
  Bytes bytes_;
};

PageSerializer::PageSerializer(const Layout& layout)
    : options_(layout.options),
      capture_(std::make_shared<Capture>(options_.pool)),
      unused_metadata_(parquet::ColumnChunkMetaDataBuilder::Make(layout.properties,
                                                                 layout.leaves[0].descriptor)),
      writer_(parquet::PageWriter::Open(
          capture_, options_.compression, unused_metadata_.get(), /*row_group_ordinal=*/-1,
          /*column_chunk_ordinal=*/-1, options_.pool, /*buffered_row_group=*/false,
          /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr, options_.page_checksums,
          /*column_index_builder=*/nullptr, /*offset_index_builder=*/nullptr,
          arrow::util::CodecOptions(
              options_.compression_level.value_or(arrow::util::kUseDefaultCompressionLevel)))),
      compressor_(Compressor::Make(options_)) {}

PageSerializer::~PageSerializer() = default;

Page PageSerializer::DataPage(ByteSpan head, ByteSpan tail, int64_t entries,
                              parquet::Encoding::type encoding) {
  if (options_.compat && encoding == parquet::Encoding::RLE_DICTIONARY) {
    encoding = parquet::Encoding::PLAIN_DICTIONARY;
  }
  const ByteSpan compressed = compressor_->Compress(head, tail);
  const auto buffer = std::make_shared<arrow::Buffer>(compressed.data(), compressed.size());
  const int64_t size = writer_->WriteDataPage(
      parquet::DataPageV1(buffer, static_cast<int32_t>(entries), encoding, parquet::Encoding::RLE,
                          parquet::Encoding::RLE, std::ssize(head) + std::ssize(tail)));
  return {capture_->Take(), size, encoding};
}

Page PageSerializer::DictionaryPage(ByteSpan contents, int32_t values) {
  const auto encoding =
      options_.compat ? parquet::Encoding::PLAIN_DICTIONARY : parquet::Encoding::PLAIN;
  const int64_t size = writer_->WriteDictionaryPage(parquet::DictionaryPage(
      std::make_shared<arrow::Buffer>(contents.data(), contents.size()), values, encoding));
  return {capture_->Take(), size, encoding};
}

}  // namespace bowshot::parquet_format

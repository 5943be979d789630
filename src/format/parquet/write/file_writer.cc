#include "format/parquet/write/file_writer.h"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/io/interfaces.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>

#include "format/parquet/write/chunk_encoder.h"
#include "format/parquet/write/row_group_encoder.h"

namespace bowshot::parquet_format {
namespace {

// The one way to the stream. Joins small writes and cuts up large ones.
class BoundedOutput : public arrow::io::OutputStream {
 public:
  BoundedOutput(std::shared_ptr<arrow::io::OutputStream> stream, arrow::MemoryPool* pool)
      : stream_(std::move(stream)), held_(pool) {}

  arrow::Status Write(const void* data, int64_t size) override {
    const auto* bytes = static_cast<const uint8_t*>(data);
    position_ += size;
    if (size < kSmall) {
      if (held_.size() + size > kMostHeld) ARROW_RETURN_NOT_OK(WriteHeld());
      held_.Append(bytes, size);
      return arrow::Status::OK();
    }
    ARROW_RETURN_NOT_OK(WriteHeld());
    for (int64_t done = 0; done < size; done += kLargestWrite) {
      ARROW_RETURN_NOT_OK(stream_->Write(bytes + done, std::min(kLargestWrite, size - done)));
    }
    return arrow::Status::OK();
  }

  // Also frees the buffer, since thousands of files may be open.
  arrow::Status Flush() override {
    ARROW_RETURN_NOT_OK(WriteHeld());
    held_.Take();
    return arrow::Status::OK();
  }

  int64_t position() const { return position_; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return Flush(); }
  bool closed() const override { return false; }

 private:
  static constexpr int64_t kSmall = 64 << 10;
  static constexpr int64_t kMostHeld = 256 << 10;
  static constexpr int64_t kLargestWrite = 1 << 20;

  arrow::Status WriteHeld() {
    if (held_.size() > 0) ARROW_RETURN_NOT_OK(stream_->Write(held_.data(), held_.size()));
    held_.Truncate(0);
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::io::OutputStream> stream_;
  Bytes held_;
  int64_t position_ = 0;
};

class ParquetFile : public FileWriter {
 public:
  ParquetFile(std::shared_ptr<const Layout> layout, std::shared_ptr<arrow::io::OutputStream> stream)
      : layout_(std::move(layout)),
        output_(std::move(stream), layout_->options.pool),
        metadata_(
            parquet::FileMetaDataBuilder::Make(layout_->descriptor.get(), layout_->properties)),
        leaf_has_nulls_(layout_->leaves.size()) {}

  arrow::Status Append(BlockEncoder& block) override {
    return Guarded([&] {
      WriteRowGroup(static_cast<RowGroupEncoder&>(block).Take());
      return output_.Flush();
    });
  }

  arrow::Status Finish() override {
    return Guarded([&] {
      Begin();
      WriteIndexes(parquet::IndexKind::kColumnIndex, column_indexes_);
      WriteIndexes(parquet::IndexKind::kOffsetIndex, offset_indexes_);
      metadata_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
      parquet::WriteFileMetaData(*metadata_->Finish(layout_->FooterMetadata(leaf_has_nulls_)),
                                 &output_);
      return output_.Flush();
    });
  }

 private:
  using Indexes = std::vector<std::pair<parquet::ColumnChunkId, std::string>>;

  parquet::IndexLocation Write(std::string_view bytes) {
    const int64_t offset = output_.position();
    OrThrow(output_.Write(bytes.data(), std::ssize(bytes)));
    return {offset, static_cast<int32_t>(bytes.size())};
  }

  parquet::IndexLocation WriteAndFree(Page& page) {
    return Write(std::string_view(*std::exchange(page.bytes, nullptr)));
  }

  void Begin() {
    if (output_.position() == 0) Write("PAR1");
  }

  void WriteRowGroup(RowGroup group) {
    if (group.rows == 0) return;
    Begin();
    parquet::RowGroupMetaDataBuilder* metadata = metadata_->AppendRowGroup();
    metadata->set_num_rows(group.rows);
    int64_t uncompressed = 0;
    for (int i = 0; i < std::ssize(group.chunks); ++i) {
      uncompressed += WriteChunk(group.chunks[i], {row_groups_, i}, *metadata->NextColumnChunk());
    }
    metadata->Finish(uncompressed);
    // Filters follow their row group, so that a long file does not collect them in memory.
    for (int i = 0; i < std::ssize(group.chunks); ++i) {
      const std::string& filter = group.chunks[i].bloom_filter;
      if (!filter.empty()) bloom_filters_.push_back({{row_groups_, i}, Write(filter)});
    }
    ++row_groups_;
  }

  // Returns the chunk's size before compression.
  int64_t WriteChunk(Chunk& chunk, parquet::ColumnChunkId id,
                     parquet::ColumnChunkMetaDataBuilder& metadata) {
    std::map<parquet::Encoding::type, int32_t> dictionary_encodings;
    std::map<parquet::Encoding::type, int32_t> data_encodings;
    int64_t uncompressed = 0;
    int64_t dictionary_offset = 0;
    std::span<Page> pages = chunk.pages;
    if (chunk.has_dictionary) {
      dictionary_offset = WriteAndFree(pages[0]).offset;
      uncompressed += pages[0].uncompressed_size;
      ++dictionary_encodings[pages[0].encoding];
      pages = pages.subspan(1);
    }
    const int64_t data_offset = output_.position();
    const auto offset_index = parquet::OffsetIndexBuilder::Make();
    for (Page& page : pages) {
      const parquet::IndexLocation location = WriteAndFree(page);
      offset_index->AddPage(location.offset, location.length, page.first_row);
      uncompressed += page.uncompressed_size;
      ++data_encodings[page.encoding];
    }
    offset_index->Finish(0);
    offset_indexes_.emplace_back(
        id, Serialized([&](arrow::io::OutputStream* stream) { offset_index->WriteTo(stream); }));
    if (!chunk.column_index.empty())
      column_indexes_.emplace_back(id, std::move(chunk.column_index));

    if (chunk.statistics.null_count > 0) leaf_has_nulls_[id.column_index] = true;
    metadata.SetStatistics(chunk.statistics);
    if (chunk.string_bytes) {
      metadata.SetSizeStatistics({.unencoded_byte_array_data_bytes = chunk.string_bytes});
    }
    metadata.Finish(chunk.entries, dictionary_offset, /*index_page_offset=*/-1, data_offset,
                    chunk.bytes, uncompressed, chunk.has_dictionary,
                    /*dictionary_fallback=*/chunk.has_dictionary && data_encodings.size() > 1,
                    dictionary_encodings, data_encodings);
    return uncompressed;
  }

  void WriteIndexes(parquet::IndexKind kind, Indexes& indexes) {
    parquet::IndexLocations locations;
    for (const auto& [id, index] : std::exchange(indexes, {})) {
      locations.emplace_back(id, Write(index));
    }
    metadata_->SetIndexLocations(kind, locations);
  }

  const std::shared_ptr<const Layout> layout_;
  BoundedOutput output_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  std::vector<bool> leaf_has_nulls_;
  int32_t row_groups_ = 0;
  Indexes column_indexes_;
  Indexes offset_indexes_;
  parquet::IndexLocations bloom_filters_;
};

}  // namespace

std::unique_ptr<FileWriter> MakeFileWriter(std::shared_ptr<const Layout> layout,
                                           std::shared_ptr<arrow::io::OutputStream> stream) {
  return std::make_unique<ParquetFile>(std::move(layout), std::move(stream));
}

}  // namespace bowshot::parquet_format

#include "format/parquet/read/chunk_fetcher.h"

#include <algorithm>
#include <utility>

#include "format/parquet/codec/memory.h"
#include "format/parquet/read/snappy_pages.h"

namespace bowshot::parquet_format {
namespace {

using arrow::io::ReadRange;
using parquet::ApplicationVersion;

struct Costs {
  int64_t largest_request;
  int64_t largest_gap;  // Reading this much costs about as much as another request.
};

constexpr Costs kLocal{256 << 10, 4 << 10};
constexpr Costs kRemote{16 << 20, 16 << 10};
constexpr int64_t kLeastWindow = 16 << 10;
// parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size.
constexpr int64_t kUncountedHeaderBytes = 100;

int64_t EndOf(ReadRange range) { return range.offset + range.length; }

}  // namespace

// The bytes of one chunk. What it returns is ours to change, and shared with no other chunk.
class ChunkFetcher::Stream : public arrow::io::InputStream {
 public:
  Stream(const ChunkFetcher& fetcher, ReadRange range, std::shared_ptr<arrow::Buffer> fetched)
      : fetcher_(fetcher),
        position_(range.offset),
        end_(EndOf(range)),
        held_(fetched ? std::move(fetched) : std::make_shared<arrow::Buffer>("")),
        held_offset_(range.offset) {}

  // The next read is of a page that nobody will look at.
  void SkipNextRead() { skip_next_ = true; }

  arrow::Result<std::string_view> Peek(int64_t size) override {
    // Between skipped pages, only the header is wanted.
    return std::string_view(*Ahead(size, std::exchange(skipped_, false) ? 0 : fetcher_.window_));
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    skipped_ = std::exchange(skip_next_, false);
    auto bytes = skipped_ ? arrow::SliceBuffer(held_, 0, 0) : Ahead(size, fetcher_.window_);
    position_ = std::min(position_ + size, end_);
    return bytes;
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(size));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  // Returns the next `size` bytes or as many as are left. If it must read, it reads `extra` more.
  std::shared_ptr<arrow::Buffer> Ahead(int64_t size, int64_t extra) {
    size = std::min(size, end_ - position_);
    const int64_t kept = std::max<int64_t>(held_offset_ + held_->size() - position_, 0);
    if (size == 0) return arrow::SliceBuffer(held_, 0, 0);
    if (kept < size) {
      const int64_t length = std::min(size + extra, end_ - position_);
      auto larger = OrThrow(arrow::AllocateBuffer(length));
      std::copy_n(held_->data() + held_->size() - kept, kept, larger->mutable_data());
      fetcher_.ReadInto({position_ + kept, length - kept}, larger->mutable_data() + kept);
      held_ = std::move(larger);
      held_offset_ = position_;
    }
    return arrow::SliceBuffer(held_, position_ - held_offset_, size);
  }

  const ChunkFetcher& fetcher_;
  int64_t position_;
  const int64_t end_;
  std::shared_ptr<arrow::Buffer> held_;
  int64_t held_offset_;
  bool skip_next_ = false;
  bool skipped_ = false;
};

ChunkFetcher::ChunkFetcher(const InputFile& input, const Footer& footer,
                           std::span<const int> groups, std::span<const int> leaves, int64_t memory)
    : footer_(footer), file_(OrThrow(input.open())) {
  std::vector<ReadRange> ranges;
  int64_t total = 0;
  for (const int index : groups) {
    const auto group = footer.metadata->RowGroup(index);
    for (const int leaf : leaves) {
      ranges.push_back(RangeOf(*group->ColumnChunk(leaf)));
      total += ranges.back().length;
    }
  }
  const Costs costs = input.remote ? kRemote : kLocal;
  const int64_t share = total <= memory ? memory : memory / std::ssize(leaves);
  window_ = std::clamp(share, kLeastWindow, costs.largest_request);

  std::ranges::sort(ranges, {}, &ReadRange::offset);
  for (const ReadRange& range : ranges) {
    if (range.length > window_) continue;
    ReadRange* last = requests_.empty() ? nullptr : &requests_.back().range;
    // Only a gap without other chunks of ours is bridged, and those are longer than any gap.
    if (last && range.offset >= EndOf(*last) && range.offset - EndOf(*last) <= costs.largest_gap &&
        EndOf(range) - last->offset <= costs.largest_request) {
      last->length = EndOf(range) - last->offset;
    } else {
      requests_.push_back({range});
    }
    ++requests_.back().chunks_left;
  }
}

ReadRange ChunkFetcher::RangeOf(const parquet::ColumnChunkMetaData& chunk) const {
  if (!chunk.file_path().empty()) {
    OrThrow(arrow::Status::NotImplemented("its rows lie in other files: read those instead"));
  }
  ReadRange range{chunk.data_page_offset(), chunk.total_compressed_size()};
  const int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  if (dictionary > 0 && dictionary < range.offset) range.offset = dictionary;
  if (range.offset < 0 || range.length < 0 || range.length > footer_.offset - range.offset) {
    ThrowDamaged("a column chunk lies outside it");
  }
  if (footer_.metadata->writer_version().VersionLt(
          ApplicationVersion::PARQUET_816_FIXED_VERSION())) {
    range.length = std::min(range.length + kUncountedHeaderBytes, footer_.offset - range.offset);
  }
  return range;
}

void ChunkFetcher::ReadInto(ReadRange range, uint8_t* out) const {
  const int64_t known_offset = footer_.offset - (footer_.before ? footer_.before->size() : 0);
  const int64_t unknown = std::clamp<int64_t>(known_offset - range.offset, 0, range.length);
  if (unknown > 0 && OrThrow(file_->ReadAt(range.offset, unknown, out)) < unknown) {
    ThrowDamaged("it became shorter while it was read");
  }
  if (unknown < range.length) {
    std::copy_n(footer_.before->data() + (range.offset + unknown - known_offset),
                range.length - unknown, out + unknown);
  }
}

std::shared_ptr<arrow::Buffer> ChunkFetcher::TakeFetched(ReadRange range) {
  const auto after = std::ranges::upper_bound(
      requests_, range.offset, {}, [](const Request& request) { return request.range.offset; });
  if (after == requests_.begin() || EndOf(range) > EndOf(after[-1].range)) return nullptr;
  Request& request = after[-1];
  if (!request.bytes) {
    request.bytes = OrThrow(arrow::AllocateBuffer(request.range.length));
    ReadInto(request.range, request.bytes->mutable_data());
  }
  auto bytes = arrow::SliceBuffer(request.bytes, range.offset - request.range.offset, range.length);
  if (--request.chunks_left <= 0) request.bytes = nullptr;
  return bytes;
}

std::unique_ptr<parquet::PageReader> ChunkFetcher::OpenPages(const parquet::RowGroupMetaData& group,
                                                             int leaf, int64_t* entries_to_skip) {
  const auto chunk = group.ColumnChunk(leaf);
  if (chunk->crypto_metadata()) {
    OrThrow(arrow::Status::NotImplemented("encrypted columns cannot be read"));
  }
  const ReadRange range = RangeOf(*chunk);
  const auto stream = std::make_shared<Stream>(*this, range, TakeFetched(range));
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  const bool always_compressed = footer_.metadata->writer_version().VersionLt(
      ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  const bool snappy = chunk->compression() == arrow::Compression::SNAPPY;
  auto pages = parquet::PageReader::Open(
      stream, chunk->num_values(), snappy ? arrow::Compression::UNCOMPRESSED : chunk->compression(),
      properties, *group.schema()->Column(leaf), always_compressed);
  if (entries_to_skip && *entries_to_skip > 0) {
    pages->set_data_page_filter([=, reached = false](const parquet::DataPageStats& page) mutable {
      reached = reached || page.num_values > *entries_to_skip;
      if (reached) return false;
      *entries_to_skip -= page.num_values;
      stream->SkipNextRead();
      return true;
    });
  }
  return snappy ? DecompressSnappyPages(std::move(pages), always_compressed) : std::move(pages);
}

}  // namespace bowshot::parquet_format

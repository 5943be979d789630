#include "format/parquet/write/chunk_encoder.h"

#include <utility>

#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>
#include <parquet/page_index.h>
#include <parquet/schema.h>
#include <parquet/size_statistics.h>

#include "format/parquet/codec/hybrid.h"

namespace bowshot::parquet_format {
namespace {

// Small enough for the page index to skip by, and for a page to be encoded within the cache.
constexpr int64_t kMaxPageRows = 32768;
// How many more pages a chunk is assumed to get when one fills up.
constexpr int kUsualPagesLeft = 8;
constexpr double kBloomFalsePositives = 0.01;

// `levels` may be empty if all `count` are at `max_level`.
void EncodeLevels(ByteSpan levels, int64_t count, uint8_t max_level, Bytes& page) {
  if (max_level == 0) return;
  page.Extend(sizeof(uint32_t));
  const int64_t start = page.size();
  if (levels.empty()) {
    EncodeRepeated(max_level, count, std::bit_width(max_level), page);
  } else {
    EncodeHybrid(levels, std::bit_width(max_level), page);
  }
  Store(page.data() + start - sizeof(uint32_t), static_cast<uint32_t>(page.size() - start));
}

}  // namespace

std::string Serialized(const std::function<void(arrow::io::OutputStream*)>& write) {
  const auto stream = OrThrow(arrow::io::BufferOutputStream::Create(256));
  write(stream.get());
  return OrThrow(stream->Finish())->ToString();
}

ChunkEncoder::ChunkEncoder(const Leaf& leaf, Workspace& workspace, PageSerializer& serializer)
    : leaf_(leaf),
      workspace_(workspace),
      serializer_(serializer),
      max_definition_(leaf.descriptor->max_definition_level()),
      max_repetition_(leaf.descriptor->max_repetition_level()),
      encoder_(MakeValueEncoder(leaf, workspace)),
      definition_(workspace.options.pool),
      repetition_(workspace.options.pool),
      column_index_(leaf.order == Order::kNone
                        ? nullptr
                        : parquet::ColumnIndexBuilder::Make(leaf.descriptor)),
      hashes_(workspace.options.pool) {}

ChunkEncoder::~ChunkEncoder() = default;

void ChunkEncoder::Add(const DataPtr& array, const Entries& entries, int64_t rows) {
  StageLevels(entries);
  if (entries.values.count > 0) encoder_->Add(array, entries.values);
  page_rows_ += rows;
  page_entries_ += entries.count;
  page_values_ += entries.values.count;
  if (page_rows_ >= kMaxPageRows || staged_bytes() > workspace_.page_bytes / 4 * 3 ||
      encoder_->page_must_end()) {
    EndPage(/*last=*/false);
  }
}

void ChunkEncoder::StageLevels(const Entries& entries) {
  if (max_repetition_ > 0) repetition_.Append(entries.repetition, entries.count);
  if (entries.values.count == entries.count) return;
  const int64_t defined = page_entries_ - definition_.size();
  std::memset(definition_.Extend(defined), max_definition_, defined);
  std::transform(entries.definition, entries.definition + entries.count,
                 definition_.Extend(entries.count),
                 [max = max_definition_](uint8_t level) { return level < max ? level : max; });
}

int64_t ChunkEncoder::staged_bytes() const {
  return encoder_->staged_bytes() + definition_.size() + repetition_.size();
}

int64_t ChunkEncoder::memory() const {
  return chunk_.bytes + encoder_->memory() + definition_.memory() + repetition_.memory() +
         hashes_.memory();
}

int64_t ChunkEncoder::estimated_bytes() const {
  // Staged rows are likely to shrink as the earlier ones did.
  return chunk_.bytes + (rows_ > 0 ? chunk_.bytes * page_rows_ / rows_ : staged_bytes());
}

parquet::EncodedStatistics ChunkEncoder::Statistics(const std::optional<Bounds>& bounds,
                                                    int64_t entries, int64_t values,
                                                    size_t bound_bytes) const {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(entries - values);
  statistics.all_null_value = values == 0;
  if (bounds) SetBounds(leaf_.order, *bounds, bound_bytes, statistics);
  return statistics;
}

void ChunkEncoder::EndPage(bool last) {
  Bytes& page = workspace_.page;
  page.Reset(0);
  if (definition_.size() > 0) {
    const int64_t defined = page_entries_ - definition_.size();
    std::memset(definition_.Extend(defined), max_definition_, defined);
  }
  EncodeLevels(repetition_.span(), page_entries_, max_repetition_, page);
  EncodeLevels(definition_.span(), page_entries_, max_definition_, page);

  const EncodedValues encoded = encoder_->EncodePage(last ? 1 : kUsualPagesLeft, page);
  const bool keys = encoded.encoding == parquet::Encoding::RLE_DICTIONARY;
  chunk_.has_dictionary |= keys;
  if (leaf_.bloom_filter && !keys) encoder_->HashStaged(hashes_);

  if (encoded.bounds) Include(leaf_.order, *encoded.bounds, bounds_);
  if (column_index_) {
    column_index_->AddPage(Statistics(encoded.bounds, page_entries_, page_values_, kPageBoundBytes),
                           {});
  }
  chunk_.pages.push_back(
      serializer_.DataPage(page.span(), encoded.tail, page_entries_, encoded.encoding));
  chunk_.pages.back().first_row = rows_;
  chunk_.bytes += chunk_.pages.back().bytes->size();

  rows_ += std::exchange(page_rows_, 0);
  chunk_.entries += std::exchange(page_entries_, 0);
  values_ += std::exchange(page_values_, 0);
  encoder_->Clear();
  definition_.Truncate(0);
  repetition_.Truncate(0);
}

std::string ChunkEncoder::BloomFilter() {
  using Filter = parquet::BlockSplitBloomFilter;
  encoder_->HashDictionary(hashes_);
  Filter filter(workspace_.options.pool);
  filter.Init(Filter::OptimalNumOfBytes(hashes_.size(), kBloomFalsePositives));
  for (const uint64_t hash : hashes_.span()) filter.InsertHash(hash);
  filter.FoldToTargetFpp(kBloomFalsePositives);  // Repeated values have left it too large.
  return Serialized([&](arrow::io::OutputStream* stream) { filter.WriteTo(stream); });
}

Chunk ChunkEncoder::Finish() {
  if (page_rows_ > 0) EndPage(/*last=*/true);
  if (chunk_.has_dictionary) {
    workspace_.page.Reset(0);
    const int32_t size = encoder_->EncodeDictionary(workspace_.page);
    chunk_.pages.insert(chunk_.pages.begin(),
                        serializer_.DictionaryPage(workspace_.page.span(), size));
    chunk_.bytes += chunk_.pages.front().bytes->size();
  }
  chunk_.statistics = Statistics(bounds_, chunk_.entries, values_, kChunkBoundBytes);
  chunk_.string_bytes = encoder_->string_bytes();
  if (column_index_) {
    column_index_->Finish();
    chunk_.column_index =
        Serialized([&](arrow::io::OutputStream* stream) { column_index_->WriteTo(stream); });
  }
  if (leaf_.bloom_filter) chunk_.bloom_filter = BloomFilter();
  return std::move(chunk_);
}

}  // namespace bowshot::parquet_format

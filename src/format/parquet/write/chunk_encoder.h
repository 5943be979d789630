#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/parquet/write/page_serializer.h"
#include "format/parquet/write/shredder.h"
#include "format/parquet/write/value_encoder.h"

namespace parquet {
class ColumnIndexBuilder;
}

namespace bowshot::parquet_format {

// Returns what `write` sends to the stream that it is given.
std::string Serialized(const std::function<void(arrow::io::OutputStream*)>& write);

// Turns one leaf's entries into compressed pages as they arrive.
class ChunkEncoder {
 public:
  // The arguments must outlive the encoder.
  ChunkEncoder(const Leaf& leaf, Workspace& workspace, PageSerializer& serializer);
  ~ChunkEncoder();

  // Takes `rows` whole rows, of at most a quarter of a page unless there is only one.
  void Add(const DataPtr& array, const Entries& entries, int64_t rows);

  int64_t memory() const;
  int64_t estimated_bytes() const;

  // Call once, last.
  Chunk Finish();

 private:
  void StageLevels(const Entries& entries);
  int64_t staged_bytes() const;
  void EndPage(bool last);
  parquet::EncodedStatistics Statistics(const std::optional<Bounds>& bounds, int64_t entries,
                                        int64_t values, size_t bound_bytes) const;
  std::string BloomFilter();

  const Leaf& leaf_;
  Workspace& workspace_;
  PageSerializer& serializer_;
  const uint8_t max_definition_;
  const uint8_t max_repetition_;
  std::unique_ptr<ValueEncoder> encoder_;

  // The page being staged. Definition levels are kept only up to its last null.
  Bytes definition_;
  Bytes repetition_;
  int64_t page_rows_ = 0;
  int64_t page_entries_ = 0;
  int64_t page_values_ = 0;

  Chunk chunk_;
  int64_t rows_ = 0;
  int64_t values_ = 0;
  std::optional<Bounds> bounds_;
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index_;
  PoolVector<uint64_t> hashes_;
};

}  // namespace bowshot::parquet_format

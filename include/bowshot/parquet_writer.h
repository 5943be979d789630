#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/type_fwd.h>

namespace bowshot {

// See docs/parquet.md.
struct ParquetWriterOptions {
  // SNAPPY, ZSTD, GZIP, LZ4 or UNCOMPRESSED. Only zstd and gzip have levels.
  arrow::Compression::type compression = arrow::Compression::SNAPPY;
  std::optional<int> compression_level;

  // A row group ends at whichever comes first. Its bytes are all the memory that it holds.
  int64_t row_group_rows = int64_t{1} << 20;
  int64_t row_group_bytes = int64_t{128} << 20;
  int64_t page_bytes = int64_t{1} << 20;  // Before compression.

  bool dictionary = true;
  bool compat = false;  // Only the PLAIN and dictionary encodings, for old readers.
  bool page_checksums = false;
  std::vector<std::string> bloom_filters;  // Names of columns.

  // A timestamp that has more digits than the unit is refused.
  std::optional<arrow::TimeUnit::type> timestamp_unit;
  bool int96_timestamps = false;
  bool fixed_decimals = false;  // Decimals of up to 18 digits as bytes too, not as integers.

  // The file begins with the text column `_row_kind`.
  bool changelog = false;

  arrow::MemoryPool* pool = arrow::default_memory_pool();
};

// What a row of a changelog does. In the file: "+I", "-U", "+U" and "-D".
enum class RowKind : int8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

// Writes one Parquet file. Rows are encoded as they arrive, and no input is read after the call
// that gave it. Not thread-safe. After an error, every call returns that error.
class ParquetWriter {
 public:
  // Refuses a column that Parquet cannot hold. The writer never closes `stream`.
  static arrow::Result<std::unique_ptr<ParquetWriter>> Open(
      std::shared_ptr<arrow::Schema> schema, std::shared_ptr<arrow::io::OutputStream> stream,
      ParquetWriterOptions options = {});

  virtual ~ParquetWriter() = default;

  // In a changelog, these rows are inserts.
  virtual arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;

  // For a changelog. `kinds` holds one RowKind for each row.
  virtual arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch,
                              const arrow::Int8Array& kinds) = 0;

  // Writes the table in order, as row groups of its own, encoding `threads` of them at once.
  virtual arrow::Status WriteTable(const arrow::Table& table, int threads) = 0;

  // Sends the rows so far to the stream.
  virtual arrow::Status EndRowGroup() = 0;

  // Writes the remaining rows and the footer. Without it the stream holds no readable file.
  virtual arrow::Status Finish() = 0;
};

}  // namespace bowshot

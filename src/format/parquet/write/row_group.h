#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>
#include <parquet/statistics.h>
#include <parquet/types.h>

// Encoded rows that only wait for their place in a file.
namespace bowshot::parquet_format {

// A page as the file holds it: a header, then the compressed contents.
struct Page {
  std::shared_ptr<arrow::Buffer> bytes;
  int64_t uncompressed_size = 0;  // With the header.
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
  int64_t first_row = 0;  // Within the row group.
};

struct Chunk {
  bool has_dictionary = false;  // It is the first page.
  std::vector<Page> pages;
  int64_t bytes = 0;  // Of all pages.
  int64_t entries = 0;
  parquet::EncodedStatistics statistics;
  std::optional<int64_t> string_bytes;
  std::string column_index;  // Empty if some page has no bounds.
  std::string bloom_filter;
};

struct RowGroup {
  int64_t rows = 0;
  std::vector<Chunk> chunks;

  int64_t bytes() const;

  // Moves everything into one buffer, freeing page after page. Only this process can read it.
  std::shared_ptr<arrow::Buffer> Flatten(arrow::MemoryPool* pool);
  // The pages are slices of `flat`.
  static RowGroup Unflatten(const std::shared_ptr<arrow::Buffer>& flat);
};

}  // namespace bowshot::parquet_format

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/io/interfaces.h>
#include <parquet/column_reader.h>

#include "format/format.h"
#include "format/parquet/read/footer.h"

namespace bowshot::parquet_format {

// Reads the pages of some column chunks in few requests and within a budget of memory. Small
// chunks that lie near each other are fetched together; large ones a window at a time.
class ChunkFetcher {
 public:
  // Will be asked for `leaves` in each of `groups`, group by group. The footer must outlive it.
  ChunkFetcher(const InputFile& input, const Footer& footer, std::span<const int> groups,
               std::span<const int> leaves, int64_t memory);

  // The reader must not outlive the fetcher. With `entries_to_skip`, it passes over the leading
  // pages that lie wholly within so many entries, and lowers the number as it does.
  std::unique_ptr<parquet::PageReader> OpenPages(const parquet::RowGroupMetaData& group, int leaf,
                                                 int64_t* entries_to_skip = nullptr);

 private:
  class Stream;

  struct Request {
    arrow::io::ReadRange range;
    int chunks_left = 0;
    std::shared_ptr<arrow::Buffer> bytes;  // From first use until the last.
  };

  arrow::io::ReadRange RangeOf(const parquet::ColumnChunkMetaData& chunk) const;
  void ReadInto(arrow::io::ReadRange range, uint8_t* out) const;
  // Returns null for a chunk that is in no request.
  std::shared_ptr<arrow::Buffer> TakeFetched(arrow::io::ReadRange range);

  const Footer& footer_;
  const std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t window_ = 0;
  std::vector<Request> requests_;  // In the order of the file.
};

}  // namespace bowshot::parquet_format

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "format/parquet/read/chunk_fetcher.h"
#include "format/parquet/read/columns.h"

namespace parquet::arrow {
class FileReader;
}

namespace bowshot::parquet_format {

// Reads some rows of one row group as batches that are bounded in bytes.
class RowGroupReader {
 public:
  // The references must outlive the reader. `first_row` is 0 unless every column is flat.
  RowGroupReader(const Footer& footer, const Columns& columns, ChunkFetcher& fetcher, int group,
                 int64_t first_row, int64_t end_row, int64_t batch_bytes);
  ~RowGroupReader();

  // Returns null after the last row.
  std::shared_ptr<arrow::RecordBatch> Next();

 private:
  struct Cursor;

  void Open(Cursor& cursor, const Column& column);
  std::unique_ptr<parquet::PageReader> OpenPages(int leaf);
  parquet::arrow::FileReader& Library();

  const Footer& footer_;
  const Columns& columns_;
  ChunkFetcher& fetcher_;
  const int index_;
  const std::unique_ptr<parquet::RowGroupMetaData> group_;
  const int64_t batch_bytes_;
  int64_t rows_left_;
  int64_t batch_rows_;

  int64_t* opening_skip_ = nullptr;  // Of the cursor whose pages are being opened.
  std::unique_ptr<parquet::arrow::FileReader> library_;  // Made if some column needs it.
  std::vector<Cursor> cursors_;
};

}  // namespace bowshot::parquet_format

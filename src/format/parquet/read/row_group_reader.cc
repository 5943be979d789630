#include "format/parquet/read/row_group_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include "core/error.h"
#include "format/parquet/read/flat_decoder.h"
#include "format/parquet/read/int96.h"
#include "format/parquet/read/library_reader.h"

namespace bowshot::parquet_format {
namespace {

constexpr int64_t kMostBatchRows = 65536;
// libparquet reads a count of rows, however large, and a footer does not tell how large a string
// behind a key is. So such columns begin with few rows, and grow by this factor.
constexpr int64_t kCautiousRows = 16;

// Leaves dictionaries out, since they do not grow with the rows.
int64_t BytesOfRows(const arrow::ArrayData& array) {
  int64_t bytes = 0;
  for (const auto& buffer : array.buffers) bytes += buffer ? buffer->size() : 0;
  for (const auto& child : array.child_data) bytes += BytesOfRows(*child);
  return bytes;
}

int64_t RowsFor(int64_t batch_bytes, double row_bytes) {
  const double rows = static_cast<double>(batch_bytes) / std::max(row_bytes, 1.0);
  return std::clamp<int64_t>(static_cast<int64_t>(rows), 1, kMostBatchRows);
}

}  // namespace

// One column's place. Columns may run ahead of the batch, since each bounds its own bytes.
struct RowGroupReader::Cursor {
  // Makes at least one row ready, and reads no more than `rows` at a time.
  void Prepare(int64_t rows) {
    // Whole pages are passed over within the first read, which lowers `rows_to_skip`.
    for (int64_t most = 1; rows_to_skip > 0; most = std::min(rows, rows_to_skip)) {
      if (ready.empty()) Read(most);
      if (rows_to_skip > 0) rows_to_skip -= Take(std::min(rows_to_skip, ready_rows()))->length;
    }
    if (ready.empty()) Read(rows);
  }

  int64_t ready_rows() const { return ready.back()->length; }

  DataPtr Take(int64_t rows) {
    DataPtr next = std::move(ready.back());
    ready.pop_back();
    if (next->length == rows) return next;
    ready.push_back(next->Slice(rows, next->length - rows));
    return next->Slice(0, rows);
  }

  void Read(int64_t rows) {
    if (flat) {
      ready.push_back(Restore(flat->Next(rows), field->type()));
    } else {
      std::shared_ptr<arrow::ChunkedArray> chunks;
      OrThrow(library->NextBatch(rows, &chunks));
      if (chunks->length() == 0) ThrowDamaged("a column has fewer rows than its row group");
      for (const auto& chunk : chunks->chunks() | std::views::reverse) {
        OrThrow(chunk->ValidateFull());
        if (chunk->length() > 0) ready.push_back(Restore(chunk->data(), field->type()));
      }
    }
    row_bytes = static_cast<double>(BytesOfRows(*ready.back())) / static_cast<double>(ready_rows());
  }

  const arrow::Field* field = nullptr;
  std::unique_ptr<FlatDecoder> flat;
  std::unique_ptr<parquet::arrow::ColumnReader> library;
  int64_t rows_to_skip = 0;
  std::vector<DataPtr> ready;  // The next rows are last.
  double row_bytes = 0;
};

RowGroupReader::RowGroupReader(const Footer& footer, const Columns& columns, ChunkFetcher& fetcher,
                               int group, int64_t first_row, int64_t end_row, int64_t batch_bytes)
    : footer_(footer),
      columns_(columns),
      fetcher_(fetcher),
      index_(group),
      group_(footer.metadata->RowGroup(group)),
      batch_bytes_(batch_bytes),
      rows_left_(std::min(end_row, group_->num_rows()) - first_row),
      batch_rows_(RowsFor(batch_bytes, static_cast<double>(columns.Bytes(*group_)) /
                                           static_cast<double>(group_->num_rows()))),
      cursors_(columns.columns.size()) {
  for (int i = 0; i < std::ssize(cursors_); ++i) {
    cursors_[i].field = columns.schema->field(i).get();
    cursors_[i].rows_to_skip = first_row;
    Open(cursors_[i], columns.columns[i]);
  }
}

RowGroupReader::~RowGroupReader() = default;

void RowGroupReader::Open(Cursor& cursor, const Column& column) {
  const parquet::SchemaDescriptor& schema = *group_->schema();
  opening_skip_ = &cursor.rows_to_skip;
  if (column.flat) {
    const int leaf = column.leaves[0];
    const auto chunk = group_->ColumnChunk(leaf);
    if (chunk->num_values() != group_->num_rows()) {
      ThrowDamaged("a column and its row group differ in their number of rows");
    }
    cursor.flat =
        FlatDecoder::Make(*chunk, *schema.Column(leaf), cursor.field->type(), batch_bytes_);
    if (cursor.flat) return cursor.flat->Start(OpenPages(leaf));
  }
  OrThrow(Library().GetColumn(column.field, &cursor.library));
  for (const int leaf : column.leaves) {
    if (schema.Column(leaf)->physical_type() == parquet::Type::BYTE_ARRAY) {
      batch_rows_ = std::min(batch_rows_, kCautiousRows);
    }
  }
}

std::unique_ptr<parquet::PageReader> RowGroupReader::OpenPages(int leaf) {
  auto pages = fetcher_.OpenPages(*group_, leaf, opening_skip_);
  const auto unit = columns_.int96_units.find(leaf);
  if (unit == columns_.int96_units.end()) return pages;
  return ConvertInt96(std::move(pages), *group_->schema()->Column(leaf), unit->second);
}

parquet::arrow::FileReader& RowGroupReader::Library() {
  if (!library_) {
    library_ =
        OpenLibraryReader(*footer_.metadata, index_, [this](int leaf) { return OpenPages(leaf); });
  }
  return *library_;
}

std::shared_ptr<arrow::RecordBatch> RowGroupReader::Next() {
  if (rows_left_ <= 0) return nullptr;
  int64_t rows = std::min(batch_rows_, rows_left_);
  double row_bytes = 0;
  for (Cursor& cursor : cursors_) {
    const arrow::Status status = Guarded([&] {
      cursor.Prepare(rows);
      return arrow::Status::OK();
    });
    if (!status.ok()) OrThrow(Within("column \"" + cursor.field->name() + "\"", status));
    rows = std::min(rows, cursor.ready_rows());
    row_bytes += cursor.row_bytes;
  }
  arrow::ArrayDataVector arrays;
  arrays.reserve(cursors_.size());
  for (Cursor& cursor : cursors_) arrays.push_back(cursor.Take(rows));
  rows_left_ -= rows;
  batch_rows_ = std::min(RowsFor(batch_bytes_, row_bytes), batch_rows_ * kCautiousRows);
  return arrow::RecordBatch::Make(columns_.schema, rows, std::move(arrays));
}

}  // namespace bowshot::parquet_format

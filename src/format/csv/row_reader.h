#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "format/csv/layout.h"
#include "format/csv/row_index.h"
#include "format/text/text_reader.h"

namespace bowshot::csv {

inline constexpr std::string_view kTextAfterQuote =
    "text follows a field's closing quote. If quotes are written as \\\", use --escape '\\'; if "
    "they are ordinary letters, --quote none";

// Returns the error for an obstacle at the front of the reader's view, if there is one.
arrow::Status Stuck(RowIndex::Obstacle obstacle, TextReader& reader);

// Goes through text in runs of rows, and sets aside those that are blank or bad.
class RowReader {
 public:
  using Row = RowIndex::Row;

  // `layout` must outlive this.
  RowReader(TextReader reader, const Layout& layout)
      : reader_(std::move(reader)), layout_(layout), index_(layout.dialect) {}

  // Reports the bad rows of this run and moves to the next. Returns false at the end.
  arrow::Result<bool> Next();

  const RowIndex& index() const { return index_; }
  // Well-formed UTF-8, and of an allowed width. There may be none.
  std::span<const Row> rows() const { return rows_; }

  // Marks a row of rows() as bad, for the first reason that it is given.
  void MarkBad(Row row, std::string reason) { bad_.emplace_back(row, std::move(reason)); }
  // Reports the rows marked bad, in order, and takes them out of rows().
  arrow::Status DropBad();

  int64_t OffsetOf(Row row) const {
    return reader_.offset() + (index_.Text(row).data() - index_.text().data());
  }
  int64_t end_offset() const { return reader_.offset() + std::ssize(index_.text()); }
  bool ended() const { return reader_.at_end() && reader_.view().size() == index_.text().size(); }
  // The rows of bare delimiters so far, whether kept or skipped.
  int64_t empty_rows() const { return empty_rows_; }

 private:
  void Sort();
  bool IsEmpty(Row row) const;

  TextReader reader_;
  const Layout& layout_;
  RowIndex index_;
  std::vector<Row> rows_;
  std::vector<std::pair<Row, std::string>> bad_;
  int64_t empty_rows_ = 0;
};

}  // namespace bowshot::csv

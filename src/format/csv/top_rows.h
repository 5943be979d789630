#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/csv/dialect.h"
#include "format/csv/fields.h"
#include "format/csv/row_index.h"

namespace bowshot::csv {

// The first rows of a file as one dialect sees them, and what they say about its header.
class TopRows {
 public:
  struct Row {
    RowIndex::Row fields;
    size_t filled = 0;        // Its fields that are not empty,
    size_t filled_width = 0;  // and how far they reach.
    bool malformed = false;
    bool after_gap = false;  // An empty row comes before it.
  };

  // The text must outlive this. Without `titles`, the header is the first row.
  TopRows(std::string_view text, bool at_end, Dialect dialect, bool titles);

  const RowIndex& index() const { return index_; }
  // From the header on, without blank lines.
  std::span<const Row> table() const { return std::span(rows_).subspan(header_); }
  bool has_title() const { return header_ > 0; }

  // Returns a field without its quotes, or else without the spaces around it.
  std::string Value(const Row& row, size_t column) const;
  bool IsQuoted(const Row& row, size_t column) const;

  // The width that most rows have.
  size_t UsualWidth() const;
  // The fields in a row: the header's, and one more if all other rows end in a delimiter.
  size_t Width() const;
  // How many rows are well formed and as wide as the header, if that has more than one field.
  size_t Agreement() const;
  // Whether the header is more like the values below it than like names.
  bool HeaderLooksLikeValues() const;

 private:
  std::string_view Written(const Row& row, size_t column) const;
  bool HasTypedValues(size_t first_row, size_t column, std::string_view with = {}) const;
  size_t FindHeader() const;

  RowIndex index_;
  mutable FieldReader fields_;
  std::vector<Row> rows_;
  size_t header_ = 0;
};

}  // namespace bowshot::csv

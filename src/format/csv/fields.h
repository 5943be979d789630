#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/text_buffer.h"
#include "format/csv/row_index.h"

namespace bowshot::csv {

// Which fields are NULL.
struct NullRule {
  std::span<const std::string> texts;  // None for the empty field.
  // These are for columns that cannot hold text.
  bool empty_too = false;   // The empty field, whatever `texts` has.
  bool quoted_too = false;  // Quotes make no difference.
};

// Takes the values of one column out of indexed rows.
class FieldReader {
 public:
  // Returns them as ColumnParser::AppendPadded() takes them, valid until the next call. A row that
  // is too short gives NULL.
  std::span<std::string_view> Read(const RowIndex& index, std::span<const RowIndex::Row> rows,
                                   size_t column, NullRule nulls = {});

 private:
  std::string_view Unquote(const RowIndex& index, std::string_view field, const NullRule& nulls);
  std::string_view WithoutDrops(const RowIndex& index, std::string_view value);

  std::vector<std::string_view> values_;
  TextBuffer rewritten_;
};

}  // namespace bowshot::csv

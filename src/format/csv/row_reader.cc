#include "format/csv/row_reader.h"

#include <algorithm>

#include "core/strings.h"
#include "core/text/validate.h"

namespace bowshot::csv {
namespace {

std::string WrongWidth(size_t width, const Layout& layout) {
  const size_t expected = layout.names.size();
  return "the row has " + std::to_string(width) + (width == 1 ? " field" : " fields") +
         " where the table has " + std::to_string(expected) +
         (width < expected ? ". --pad-rows fills short rows up with NULLs"
                           : ". Look for a missing quote, or give --delimiter or --skip-lines");
}

}  // namespace

arrow::Status Stuck(RowIndex::Obstacle obstacle, TextReader& reader) {
  if (obstacle == RowIndex::Obstacle::kNone) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string place, reader.Place(reader.view()));
  if (obstacle == RowIndex::Obstacle::kTooWide) {
    return arrow::Status::Invalid(place, ": the row has more than ", kMaxColumns,
                                  " fields, which is the limit");
  }
  return arrow::Status::Invalid(place,
                                ": a quote is never closed. If quotes are written as \\\", use "
                                "--escape '\\'; if they are ordinary letters, --quote none");
}

arrow::Result<bool> RowReader::Next() {
  ARROW_RETURN_NOT_OK(DropBad());
  reader_.Consume(index_.text().size());
  while (true) {
    index_.Scan(reader_.view(), reader_.at_end());
    if (!index_.rows().empty()) break;
    ARROW_RETURN_NOT_OK(Stuck(index_.obstacle(), reader_));
    if (reader_.at_end()) return false;
    ARROW_RETURN_NOT_OK(reader_.Fill());
  }
  Sort();
  return true;
}

inline bool RowReader::IsEmpty(Row row) const {
  const std::string_view text = index_.Text(row);
  if (text.size() + 1 == row.width) return true;
  return layout_.quotes_everything && text.size() + 1 == 3 * size_t{row.width} &&
         std::ranges::count(text, layout_.dialect.quote) == 2 * row.width;
}

void RowReader::Sort() {
  const size_t width = layout_.names.size();
  const bool all_utf8 = !text::FindInvalidUtf8(index_.text());
  auto malformed = index_.malformed().begin();
  rows_.clear();
  for (const Row& row : index_.rows()) {
    if (malformed != index_.malformed().end() && &index_.rows()[*malformed] == &row) {
      ++malformed;
      MarkBad(row, std::string(kTextAfterQuote));
    } else if (!all_utf8 && text::FindInvalidUtf8(index_.Text(row))) {
      MarkBad(row, std::string(TextReader::kNotUtf8));
    } else if (row.width == 1 && width != 1 && Trim(index_.Text(row)).empty()) {
      continue;  // With only one column, a blank line is a NULL.
    } else if (row.width < layout_.least_width || row.width > width) {
      if (!IsEmpty(row)) MarkBad(row, WrongWidth(row.width, layout_));
    } else if (IsEmpty(row)) {
      ++empty_rows_;
      if (!layout_.skip_empty_rows) rows_.push_back(row);
    } else {
      rows_.push_back(row);
    }
  }
}

arrow::Status RowReader::DropBad() {
  if (bad_.empty()) return arrow::Status::OK();
  const auto position = [](const auto& bad) { return bad.first.first; };
  std::ranges::stable_sort(bad_, {}, position);
  bad_.erase(std::ranges::unique(bad_, {}, position).begin(), bad_.end());
  for (const auto& [row, reason] : bad_)
    ARROW_RETURN_NOT_OK(reader_.BadRow(index_.Text(row), reason));
  std::erase_if(rows_,
                [&](Row row) { return std::ranges::binary_search(bad_, row.first, {}, position); });
  bad_.clear();
  return arrow::Status::OK();
}

}  // namespace bowshot::csv

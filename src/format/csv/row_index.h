#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "format/csv/byte_marks.h"
#include "format/csv/dialect.h"

namespace bowshot::csv {

// Where the rows and fields at the front of a text are. It covers so little at a time that going
// through it column by column stays in the cache.
class RowIndex {
 public:
  struct Row {
    uint32_t first;  // The number of its first field among all of the text's.
    uint32_t width;
  };

  // Why no further row can ever be found.
  enum class Obstacle { kNone, kOpenQuote, kTooWide };

  // What a scanner fills in. The arrays have room for whatever it finds until Enough().
  struct Tables {
    // Whether the rows found in the first `scanned` bytes will do.
    bool Enough(size_t scanned) const {
      return scanned >= kLeastBytes && row_count >= (scanned < kMostBytes ? kLeastRows : 1);
    }
    size_t row_start() const {
      return row_count == 0 ? 0 : rows[row_count - 1].first + rows[row_count - 1].width;
    }

    uint32_t* ends;  // Of each field: the offset of the delimiter or of the row's last byte.
    Row* rows;
    uint64_t* drops;  // Marks the quotes and escapes that are not part of their field's value.
    size_t field_count = 0;
    size_t row_count = 0;
    size_t scanned = 0;
    bool in_quotes = false;
    bool has_quotes = false;
    bool has_drops = false;
  };

  explicit RowIndex(Dialect dialect) : dialect_(dialect) {}

  // Finds some whole rows in a text that begins with one, and is followed by 64 readable bytes.
  // The text is at most 2 GiB, and must stay while the index is used. With `at_end`, its last row
  // needs no line break.
  void Scan(std::string_view text, bool at_end);
  // The same without vectors: what Scan() does for odd quoting, and what it is tested against.
  void ScanBytewise(std::string_view text, bool at_end);

  const Dialect& dialect() const { return dialect_; }
  std::span<const Row> rows() const { return {rows_.get(), tables_.row_count}; }
  // The rows with their line breaks.
  std::string_view text() const { return text_; }
  Obstacle obstacle() const { return obstacle_; }
  // The rows that have text after a field's closing quote, in order.
  const std::vector<uint32_t>& malformed() const { return malformed_; }

  bool has_quotes() const { return tables_.has_quotes; }
  // Null if there are none.
  const ByteMarks* drops() const { return tables_.has_drops ? &drops_ : nullptr; }

  // A copy of this stays in registers, where the index's members would be loaded again and again.
  struct Cutter {
    std::string_view Span(size_t first, size_t last, bool ends_row) const {
      const uint32_t begin = ends[first] + 1;
      uint32_t end = ends[last];
      if (ends_row && end > begin) end -= text[end - 1] == '\r';
      return {text.data() + begin, end - begin};
    }
    std::string_view Field(Row row, size_t column) const {
      return Span(row.first + column, row.first + column + 1, column + 1 == row.width);
    }

    std::string_view text;
    const uint32_t* ends;
  };
  Cutter cutter() const { return {text_, ends_.get()}; }

  // These are as written, quotes included, without the line break.
  std::string_view Text(Row row) const {
    return cutter().Span(row.first, row.first + row.width, true);
  }
  std::string_view Field(Row row, size_t column) const { return cutter().Field(row, column); }

 private:
  static constexpr size_t kLeastBytes = 16 << 10;
  static constexpr size_t kLeastRows = 64;
  static constexpr size_t kMostBytes = 128 << 10;

  std::string_view Prepare(std::string_view text, bool at_end);
  void Finish(std::string_view text, bool at_end);

  Dialect dialect_;
  std::string_view text_;
  Tables tables_{};
  // These are sized for the worst case, and so are not zeroed: most pages are never touched.
  std::unique_ptr<uint32_t[]> ends_;  // Begins with -1, as the end of a field before the text.
  std::unique_ptr<Row[]> rows_;
  size_t capacity_ = 0;
  ByteMarks drops_;
  std::vector<uint32_t> malformed_;
  Obstacle obstacle_ = Obstacle::kNone;
};

}  // namespace bowshot::csv

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "format/json/layout.h"
#include "format/json/row_finder.h"
#include "format/json/row_parser.h"
#include "format/text/text_reader.h"

namespace bowshot::json {

// Parses the rows of a file, or of a part of it, a few at a time. Not thread-safe.
class RowReader {
 public:
  // `layout` outlives the reader. `file_bytes` is the offset at which the text ends, if the reader
  // has a part that may end before.
  RowReader(TextReader text, const Layout& layout, std::optional<int64_t> file_bytes = {});

  // Returns up to `most` objects, whose tokens and text fit the processor's cache, and none at the
  // end. They are valid until the next call. Rows that are not JSON go to TextReader::BadRow().
  arrow::Result<Tokens> Next(size_t most);

  // Reports one of the rows that Next() has just returned to TextReader::BadRow().
  arrow::Status Reject(size_t index, std::string_view reason);

  // How far the text has been read.
  int64_t offset() const { return text_.offset(); }

  // Makes the next bad row an error, whatever the text reader would do with it.
  void FailOnBadRow() { strict_ = true; }
  bool skipped_rows() const { return skipped_rows_; }

 private:
  struct BadRow {
    std::string_view text;
    Fault fault;
  };

  Found Find();
  arrow::Status Gather(size_t most);
  arrow::Status Report(const BadRow& row);
  arrow::Status CheckEnd();
  arrow::Status FailHere(std::string_view reason);
  arrow::Status Fail(const char* at, std::string_view reason);

  TextReader text_;
  const Layout& layout_;
  const std::optional<int64_t> file_bytes_;
  StreamFinder finder_;
  RowParser parser_;

  std::vector<std::string_view> texts_;
  std::vector<const Token*> rows_;
  std::optional<BadRow> bad_row_;  // Follows `rows_`, and is reported after them.
  std::string_view crowd_;         // What is left of a line that has several rows.
  bool strict_ = false;
  bool skipped_rows_ = false;
};

}  // namespace bowshot::json

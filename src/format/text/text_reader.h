#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

#include "core/text/text_buffer.h"

namespace bowshot {

class RejectFile;
class TextFile;

// A window that slides over a part of a TextFile. The format takes whole rows from its front, and
// asks for more when what is left is not a whole row. It also checks those rows for UTF-8, so that
// a fault is one bad row. Must not outlive its file. Not thread-safe.
class TextReader {
 public:
  // TextBuffer::kSlack readable bytes follow the view. Valid until the next Fill().
  std::string_view view() const { return buffer_.view().substr(consumed_); }
  // Nothing follows the view in this part.
  bool at_end() const { return at_end_; }
  // Where the view begins in the file's text.
  int64_t offset() const { return buffer_offset_ + static_cast<int64_t>(consumed_); }

  // Where the part ends, or TextFile::kEnd.
  int64_t end() const { return end_; }

  void Consume(size_t bytes) { consumed_ += bytes; }

  // Makes the view longer, or reaches the end. What is in the view counts as the start of one row:
  // fails if that is beyond the limit, and doubles it if it is long, so rescanning stays linear.
  arrow::Status Fill();

  // The pointers and views below lie in what the last Fill() gave, consumed or not. Lines are
  // counted only here, by reading the file again, so call these only for a fault.

  // Returns "name:line".
  arrow::Result<std::string> Place(std::string_view text);
  arrow::Result<std::string> Place(const char* at) { return Place({at, at}); }

  // Reports a row that cannot be read. Returns an error that reads "name:line: <reason>. ...",
  // or OK if the row is to be skipped: when only looking, and when there is a reject file.
  arrow::Status BadRow(std::string_view row, std::string_view reason);

  // The reason to give for a row that is not UTF-8.
  static constexpr std::string_view kNotUtf8 =
      "the text is not UTF-8. Name its encoding with --encoding, such as windows-1252 or utf-16";

 private:
  friend class TextFile;

  TextReader(TextFile& file, std::shared_ptr<arrow::io::InputStream> stream, int64_t offset,
             int64_t end);

  arrow::Status Read(size_t bytes);
  arrow::Result<int64_t> LineOf(std::string_view text);

  TextFile* file_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  int64_t end_;
  size_t chunk_bytes_;
  TextBuffer buffer_;
  int64_t buffer_offset_;
  size_t consumed_ = 0;
  bool at_end_ = false;

  bool fails_on_bad_row_ = false;
  std::shared_ptr<RejectFile> rejects_;

  // Follows behind to count lines. Its view begins in line `line_`.
  std::unique_ptr<TextReader> counter_;
  int64_t line_ = 1;
};

}  // namespace bowshot

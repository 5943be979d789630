#include "format/text/text_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/io/interfaces.h>

#include "core/context.h"
#include "core/error.h"
#include "format/text/reject_file.h"
#include "format/text/text_file.h"

namespace bowshot {
namespace {

// With the tables that a parser makes of it, this stays in the second-level cache.
constexpr int64_t kChunkBytes = 128 << 10;

// Counts LF, and CR without LF. The byte after the text must be readable.
int64_t CountLineEnds(std::string_view text) {
  const char* bytes = text.data();
  int64_t count = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    count += (bytes[i] == '\n') | ((bytes[i] == '\r') & (bytes[i + 1] != '\n'));
  }
  return count;
}

}  // namespace

TextReader::TextReader(TextFile& file, std::shared_ptr<arrow::io::InputStream> stream,
                       int64_t offset, int64_t end)
    : file_(&file),
      stream_(std::move(stream)),
      end_(end),
      // One byte more than a short part has lets the first read meet its end.
      chunk_bytes_(std::min(end - offset, kChunkBytes - 1) + 1),
      buffer_offset_(offset) {}

arrow::Status TextReader::Fill() {
  const auto limit = static_cast<size_t>(file_->max_row_bytes());
  const size_t kept = view().size();
  if (kept > limit) {
    ARROW_ASSIGN_OR_RAISE(const std::string place, Place(view()));
    return arrow::Status::Invalid(place, ": the row is longer than ", limit,
                                  " bytes. Look for a quote that is never closed, or raise "
                                  "--max-row-bytes");
  }
  return Read(std::min(std::max(chunk_bytes_, kept), limit + 1 - kept));
}

arrow::Status TextReader::Read(size_t bytes) {
  ARROW_RETURN_NOT_OK(file_->context().CheckStop());
  const std::string_view kept = view();
  if (consumed_ > 0) std::ranges::copy(kept, buffer_.data());
  buffer_.Truncate(kept.size());
  buffer_offset_ += static_cast<int64_t>(std::exchange(consumed_, 0));

  char* const room = buffer_.Reserve(bytes);
  const arrow::Result<int64_t> read = stream_->Read(static_cast<int64_t>(bytes), room);
  ARROW_RETURN_NOT_OK(Within(file_->name(), read.status()));
  buffer_.Commit(room + *read);
  std::fill_n(room + *read, TextBuffer::kSlack, 0);
  at_end_ = std::cmp_less(*read, bytes);
  return arrow::Status::OK();
}

arrow::Result<int64_t> TextReader::LineOf(std::string_view text) {
  const int64_t target = buffer_offset_ + (text.data() - buffer_.data());
  if (counter_ == nullptr || counter_->offset() > target) {
    const auto [known, line] = file_->KnownLineBefore(target);
    ARROW_ASSIGN_OR_RAISE(TextReader counter, file_->Look(known));
    counter_ = std::make_unique<TextReader>(std::move(counter));
    counter_->line_ = line;
  }
  TextReader& counter = *counter_;
  while (true) {
    // The last byte in the view waits for the next: it may be the CR of a CRLF.
    const int64_t countable = std::ssize(counter.view()) - (counter.at_end() ? 0 : 1);
    const int64_t bytes = std::max<int64_t>(std::min(target - counter.offset(), countable), 0);
    counter.line_ += CountLineEnds(counter.view().substr(0, bytes));
    counter.Consume(bytes);
    if (counter.offset() >= target || counter.at_end()) return counter.line_;
    file_->RememberLine(counter.offset(), counter.line_);
    ARROW_RETURN_NOT_OK(counter.Read(kChunkBytes));
  }
}

arrow::Result<std::string> TextReader::Place(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const int64_t line, LineOf(text));
  return file_->name() + ":" + std::to_string(line);
}

arrow::Status TextReader::BadRow(std::string_view row, std::string_view reason) {
  if (rejects_ != nullptr) {
    ARROW_ASSIGN_OR_RAISE(const int64_t line, LineOf(row));
    return rejects_->Add(file_->name(), line, reason, row);
  }
  if (!fails_on_bad_row_) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string place, Place(row));
  return arrow::Status::Invalid(place, ": ", reason,
                                ". To set bad rows aside and go on, use --rejects FILE");
}

}  // namespace bowshot

#include "format/json/row_reader.h"

#include <utility>

#include "format/text/text_file.h"

namespace bowshot::json {
namespace {

constexpr size_t kStripBytes = 32 << 10;

// Takes the object at the front of a line, if only further objects or a comma follow it.
std::string_view TakeObject(std::string_view& line) {
  const auto length = line.front() == '{' ? ValueLength(line, true) : std::nullopt;
  if (!length) return {};
  std::string_view rest = SkipSpace(line.substr(*length));
  if (rest.starts_with(',')) rest = SkipSpace(rest.substr(1));
  if (!rest.empty() && rest.front() != '{') return {};
  return std::exchange(line, rest).substr(0, *length);
}

}  // namespace

RowReader::RowReader(TextReader text, const Layout& layout, std::optional<int64_t> file_bytes)
    : text_(std::move(text)),
      layout_(layout),
      file_bytes_(file_bytes),
      finder_(layout.path),
      parser_(layout.parser) {
  // A part begins at the top of the file, or far from it.
  const bool midway = text_.offset() >= TextFile::kSampleBytes && text_.offset() != file_bytes;
  if (layout.seam && midway) finder_.JumpBeforeRow(layout.seam->in_array);
}

arrow::Result<Tokens> RowReader::Next(size_t most) {
  texts_.clear();
  while (true) {
    if (bad_row_) ARROW_RETURN_NOT_OK(Report(*std::exchange(bad_row_, std::nullopt)));
    ARROW_RETURN_NOT_OK(Gather(most));
    if (!texts_.empty()) break;
    if (bad_row_) continue;
    if (text_.at_end()) {
      ARROW_RETURN_NOT_OK(CheckEnd());
      break;
    }
    ARROW_RETURN_NOT_OK(text_.Fill());
  }
  rows_.clear();
  for (const Token* row = parser_.tokens(); rows_.size() < texts_.size(); row = row->next()) {
    rows_.push_back(row);
  }
  return Tokens(rows_);
}

// Parses rows that are in the view, up to the first bad one.
arrow::Status RowReader::Gather(size_t most) {
  parser_.Reset(crowd_.size() + text_.view().size());
  for (size_t bytes = 0; texts_.size() < most && bytes < kStripBytes;) {
    const bool crowded = !crowd_.empty();
    const Found found = Find();
    if (!found.fault.empty()) return FailHere(found.fault);
    if (found.row.empty()) break;
    auto fault = parser_.Parse(found.row);
    if (!fault) {
      texts_.push_back(found.row);
      bytes += found.row.size();
    } else if (layout_.lines && !crowded) {
      crowd_ = found.row;  // Files that are joined without a last line break have such lines.
    } else {
      bad_row_ = {found.row, *std::move(fault)};
      break;
    }
  }
  return arrow::Status::OK();
}

Found RowReader::Find() {
  if (!crowd_.empty()) {
    const std::string_view row = TakeObject(crowd_);
    return {.row = row.empty() ? std::exchange(crowd_, {}) : row};
  }
  Found found = layout_.lines ? FindLine(text_.view(), text_.at_end())
                              : finder_.Find(text_.view(), text_.at_end());
  text_.Consume(found.used);
  return found;
}

arrow::Status RowReader::Reject(size_t index, std::string_view reason) {
  return text_.BadRow(texts_[index], reason);
}

arrow::Status RowReader::Report(const BadRow& row) {
  // Without lines, nothing says where the next row begins.
  if (strict_ || (row.fault.malformed && !layout_.lines)) {
    return Fail(row.fault.at, row.fault.reason);
  }
  skipped_rows_ = true;
  return text_.BadRow(row.text, row.fault.reason);
}

arrow::Status RowReader::CheckEnd() {
  if (!text_.view().empty()) return FailHere("not JSON: the value that begins here never ends");
  if (layout_.lines) return arrow::Status::OK();
  if (layout_.seam && file_bytes_ && text_.offset() != file_bytes_) {
    if (finder_.IsBeforeRow(layout_.seam->in_array)) return arrow::Status::OK();
    return FailHere("a split does not end between rows");
  }
  if (finder_.IsClosed()) return arrow::Status::OK();
  return FailHere("not JSON: the file is cut short, since a bracket is still open");
}

arrow::Status RowReader::FailHere(std::string_view reason) {
  const char* const unread = text_.view().data();
  return Fail(unread, reason);
}

arrow::Status RowReader::Fail(const char* at, std::string_view reason) {
  ARROW_ASSIGN_OR_RAISE(const std::string place, text_.Place(at));
  return arrow::Status::Invalid(place, ": ", reason);
}

}  // namespace bowshot::json

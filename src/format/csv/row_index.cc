#include "format/csv/row_index.h"

#include <algorithm>

#include "format/csv/vector_scan.h"

namespace bowshot::csv {
namespace {

using Tables = RowIndex::Tables;

void EndRow(Tables& tables) {
  const auto first = static_cast<uint32_t>(tables.row_start());
  tables.rows[tables.row_count++] = {first, static_cast<uint32_t>(tables.field_count - first)};
}

// The grammar, letter by letter.
class ByteScanner {
 public:
  ByteScanner(std::string_view text, const Dialect& dialect, Tables& tables,
              std::vector<uint32_t>& malformed)
      : text_(text), dialect_(dialect), tables_(tables), malformed_(malformed) {}

  void Run() {
    while (at_ < text_.size() && !tables_.Enough(at_) &&
           tables_.field_count - tables_.row_start() <= kMaxColumns) {
      if (dialect_.skip_spaces) SkipSpaces();
      if (at_ < text_.size() && dialect_.IsQuote(text_[at_])) SkipQuoted();
      for (; at_ < text_.size() && !dialect_.EndsField(text_[at_]); ++at_) SkipEscape();
      if (at_ < text_.size()) EndField();
    }
    tables_.scanned = at_;
    if (tables_.has_drops) ClearDropsThrough(at_);
  }

 private:
  char Next() const { return at_ + 1 < text_.size() ? text_[at_ + 1] : '\0'; }

  void SkipSpaces() {
    while (at_ < text_.size() && text_[at_] == ' ' && dialect_.delimiter != ' ') ++at_;
  }

  void ClearDropsThrough(size_t at) {
    while (cleared_ <= at / 64) tables_.drops[cleared_++] = 0;
  }

  // Drops this byte, and moves on to the one that it protects.
  void Drop() {
    ClearDropsThrough(at_);
    tables_.drops[at_ / 64] |= uint64_t{1} << at_ % 64;
    tables_.has_drops = true;
    ++at_;
  }

  void SkipEscape() {
    if (!dialect_.IsEscape(text_[at_])) return;
    if (dialect_.IsQuote(Next()) || Next() == dialect_.escape || Next() == dialect_.delimiter)
      Drop();
  }

  void SkipQuoted() {
    tables_.has_quotes = true;
    for (++at_; at_ < text_.size(); ++at_) {
      if (text_[at_] != dialect_.quote) {
        SkipEscape();
      } else if (Next() == dialect_.quote) {
        Drop();
      } else {
        ++at_;
        SkipSpaces();
        const auto row = static_cast<uint32_t>(tables_.row_count);
        const bool known = !malformed_.empty() && malformed_.back() == row;
        if (at_ < text_.size() && !dialect_.EndsField(text_[at_]) && !known)
          malformed_.push_back(row);
        return;
      }
    }
    tables_.in_quotes = true;
  }

  void EndField() {
    if (text_[at_] == '\r' && Next() == '\n') ++at_;
    tables_.ends[tables_.field_count++] = static_cast<uint32_t>(at_);
    if (text_[at_++] != dialect_.delimiter) EndRow(tables_);
  }

  const std::string_view text_;
  const Dialect dialect_;
  Tables& tables_;
  std::vector<uint32_t>& malformed_;
  size_t at_ = 0;
  size_t cleared_ = 0;
};

}  // namespace

void RowIndex::Scan(std::string_view text, bool at_end) {
  if (dialect_.escape != 0 || dialect_.skip_spaces) return ScanBytewise(text, at_end);
  const std::string_view decided = Prepare(text, at_end);
  if (!ScanWithVectors(decided, dialect_, tables_)) return ScanBytewise(text, at_end);
  Finish(decided, at_end);
}

void RowIndex::ScanBytewise(std::string_view text, bool at_end) {
  const std::string_view decided = Prepare(text, at_end);
  ByteScanner(decided, dialect_, tables_, malformed_).Run();
  Finish(decided, at_end);
}

// Returns the text without a last CR that may turn out to be half of a CRLF.
std::string_view RowIndex::Prepare(std::string_view text, bool at_end) {
  if (!at_end && text.ends_with('\r')) text.remove_suffix(1);
  // Past kMostBytes only the first row can be under way. Scanners overshoot by up to two blocks.
  constexpr size_t kOvershoot = 192;
  const size_t most = std::min(text.size(), kMostBytes + kMaxColumns) + kOvershoot;
  if (capacity_ < most) {
    ends_ = std::make_unique_for_overwrite<uint32_t[]>(most);
    rows_ = std::make_unique_for_overwrite<Row[]>(most);
    capacity_ = most;
  }
  ends_[0] = UINT32_MAX;
  tables_ = {.ends = &ends_[1], .rows = rows_.get(), .drops = drops_.Resize(text.size())};
  malformed_.clear();
  return text;
}

void RowIndex::Finish(std::string_view text, bool at_end) {
  const auto covered = [&] { return static_cast<uint32_t>(ends_[tables_.row_start()] + 1); };
  const bool ended = at_end && tables_.scanned >= text.size() && covered() < text.size();
  if (ended && !tables_.in_quotes) {
    tables_.ends[tables_.field_count++] = static_cast<uint32_t>(text.size());
    EndRow(tables_);
  }
  const auto too_wide =
      std::ranges::find_if(rows(), [](Row row) { return row.width > kMaxColumns; });
  tables_.row_count = too_wide - rows().begin();
  // An obstacle is reported once the rows before it are out of the way.
  obstacle_ = Obstacle::kNone;
  if (tables_.row_count == 0 && ended && tables_.in_quotes) obstacle_ = Obstacle::kOpenQuote;
  if (tables_.row_count == 0 && tables_.field_count > kMaxColumns) obstacle_ = Obstacle::kTooWide;
  std::erase_if(malformed_, [&](uint32_t row) { return row >= tables_.row_count; });
  text_ = text.substr(0, covered());
}

}  // namespace bowshot::csv

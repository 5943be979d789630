#include "format/json/row_finder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/strings.h"
#include "format/json/token.h"

namespace bowshot::json {
namespace {

constexpr size_t kBlock = 16;

// Returns the number of quotes in a block, or -1 if it has a bracket or a backslash.
int CountQuotes(const char* text) {
  using Bytes = uint8_t __attribute__((vector_size(kBlock)));
  using Words = std::array<uint64_t, 2>;
  Bytes block;
  std::memcpy(&block, text, kBlock);
  // [ \ ] are neighbours in ASCII, and { | } differ from them in one bit.
  const auto special = std::bit_cast<Words>((block | 0x20) - '{' < 3);
  if ((special[0] | special[1]) != 0) return -1;
  const auto quotes = std::bit_cast<Words>((block == '"') & 1);
  return static_cast<int>((quotes[0] + quotes[1]) * 0x0101010101010101 >> 56);
}

bool IsDelimited(char first) { return first == '{' || first == '[' || first == '"'; }

bool Stop(Found& found, std::string fault) {
  found.fault = std::move(fault);
  return false;
}

bool Skip(std::string_view& text, size_t bytes = 1) {
  text.remove_prefix(bytes);
  return true;
}

}  // namespace

bool ValueScanner::Step(char c) {
  if (escaped_) {
    escaped_ = false;
  } else if (c == '"') {
    in_string_ = !in_string_;
  } else if (in_string_) {
    escaped_ = c == '\\';
  } else {
    depth_ += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
  }
  return depth_ == 0 && !in_string_;
}

std::optional<size_t> ValueScanner::Scan(std::string_view piece) {
  ValueScanner state = *this;  // A copy, which stays in registers.
  for (size_t at = 0; at < piece.size();) {
    const size_t end = std::min(at + kBlock, piece.size());
    const bool plain = end - at == kBlock && state.depth_ > 0 && !state.escaped_;
    if (const int quotes = plain ? CountQuotes(&piece[at]) : -1; quotes >= 0) {
      state.in_string_ ^= quotes % 2 == 1;
      at = end;
    }
    while (at < end) {
      if (state.Step(piece[at++])) return at;
    }
  }
  *this = state;
  return std::nullopt;
}

std::optional<size_t> ValueLength(std::string_view text, bool whole) {
  if (IsDelimited(text.front())) return ValueScanner().Scan(text);
  const size_t end = text.find_first_of(" \t\r\n,]}", 1);
  if (end != text.npos) return end;
  return whole ? std::optional(text.size()) : std::nullopt;
}

std::string_view SkipSpace(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  while (!text.empty() && (IsSpace(text.front()) || text.starts_with(kMark))) {
    text.remove_prefix(IsSpace(text.front()) ? 1 : kMark.size());
  }
  return text;
}

Found FindLine(std::string_view text, bool at_end) {
  std::string_view line = SkipSpace(text);
  const size_t start = text.size() - line.size();
  const size_t end = line.find('\n');
  if (line.empty() || (end == line.npos && !at_end)) return {.used = start};
  line = line.substr(0, end);
  const size_t used = start + line.size();
  while (IsSpace(line.back())) line.remove_suffix(1);
  return {.used = used, .row = line};
}

Found StreamFinder::Find(std::string_view text, bool at_end) {
  const size_t size = text.size();
  Found found;
  bool searching = true;
  while (searching) {
    if (skipping_) {
      const auto end = skipping_->Scan(text);
      text.remove_prefix(end.value_or(text.size()));
      if (end) skipping_.reset();
    }
    text = SkipSpace(text);
    if (text.empty()) break;
    searching = in_array_    ? InArray(text, at_end, found)
                : level_ > 0 ? InObject(text, at_end, found)
                             : AtTop(text, at_end, found);
  }
  found.used = size - text.size();
  return found;
}

bool StreamFinder::AtTop(std::string_view& text, bool at_end, Found& found) {
  if (text.front() == ',' && std::exchange(after_row_, false)) return Skip(text);
  if (path_.empty()) {
    if (text.front() != '[') return TakeRow(text, at_end, found);
    in_array_ = true;
    after_row_ = false;
    return Skip(text);
  }
  if (text.front() != '{') {
    // The rest of a byte-order mark may be on its way.
    return (at_end || text.size() >= 3) && Stop(found, "--json-rows needs an object here");
  }
  level_ = 1;
  met_path_ = false;
  return Skip(text);
}

bool StreamFinder::InArray(std::string_view& text, bool at_end, Found& found) {
  if (text.front() == ']') {
    in_array_ = after_row_ = false;
    return Skip(text);
  }
  if (!std::exchange(after_row_, false)) return TakeRow(text, at_end, found);
  return text.front() == ',' ? Skip(text) : Stop(found, "not JSON: expected , or ] after a row");
}

bool StreamFinder::InObject(std::string_view& text, bool at_end, Found& found) {
  if (text.front() == '"') return AtMember(text, at_end, found);
  if (text.front() == ',') return Skip(text);
  if (text.front() != '}') return Stop(found, "not JSON: expected a key");
  if (--level_ > 0 || met_path_) return Skip(text);
  return Stop(found, "the object that ends here has no " + Path());
}

bool StreamFinder::AtMember(std::string_view& text, bool at_end, Found& found) {
  const auto key_length = ValueLength(text, at_end);
  std::string_view value = SkipSpace(text.substr(key_length.value_or(text.size())));
  if (value.empty()) return false;
  if (value.front() != ':') return Stop(found, "not JSON: expected : after a key");
  value = SkipSpace(value.substr(1));
  if (value.empty()) return false;
  const auto word_length = IsDelimited(value.front()) ? 0 : ValueLength(value, at_end);
  if (!word_length) return false;

  const bool on_path = text.substr(1, *key_length - 2) == path_[level_ - 1];
  const bool is_last = level_ == path_.size();
  text = value;
  if (!on_path || value.substr(0, *word_length) == "null") {
    met_path_ |= on_path;
    if (word_length == 0) skipping_.emplace();
    return Skip(text, *word_length);
  }
  if (value.front() != (is_last ? '[' : '{')) return Stop(found, "this is no " + Path());
  met_path_ |= is_last;
  in_array_ = is_last;
  level_ += is_last ? 0 : 1;
  return Skip(text);
}

bool StreamFinder::TakeRow(std::string_view& text, bool at_end, Found& found) {
  if (const auto length = ValueLength(text, at_end)) {
    found.row = text.substr(0, *length);
    text.remove_prefix(*length);
    after_row_ = true;
  }
  return false;
}

void StreamFinder::JumpBeforeRow(bool in_array) {
  level_ = path_.size();
  in_array_ = in_array;
  met_path_ = true;
}

bool StreamFinder::IsBeforeRow(bool in_array) const {
  return level_ == path_.size() && in_array_ == in_array && !(in_array && after_row_);
}

std::string StreamFinder::Path() const {
  return "array at " + Quote(Join(path_, ".")) + ", which --json-rows names";
}

}  // namespace bowshot::json

#include "format/json/row_parser.h"

#include <algorithm>
#include <bit>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include <simdjson.h>

#include "core/text/parse_padded.h"
#include "core/text/text_buffer.h"
#include "format/json/json_limits.h"
#include "format/text/text_reader.h"

// On-Demand is compiled here for the baseline processor. That costs nothing: what it does with
// vectors, finding tokens and unescaping strings, it dispatches at run time, and its inlined number
// parser is not used, since numbers stay text until their column's type is known.
namespace bowshot::json {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(TextBuffer::kSlack >= simdjson::SIMDJSON_PADDING);

std::string_view WithoutTrailingSpace(std::string_view token) {
  while (IsSpace(token.back())) [[unlikely]] token.remove_suffix(1);
  return token;
}

// The text is a whole token, so the byte after it is no part of a number.
bool IsNumber(std::string_view text) {
  const char* at = text.data() + (text.front() == '-' ? 1 : 0);
  const char* const end = text.data() + text.size();
  const auto skip_digits = [&] {
    const char* const start = at;
    for (int count = 8; count == 8; at += count) {
      const uint64_t word = text::padded::Load(at) ^ text::padded::kZeros;
      count = std::countr_zero(text::padded::NonDigits(word)) / 8;
    }
    return at - start;
  };
  const bool leading_zero = *at == '0';
  const int64_t whole = skip_digits();
  if ((whole == 0) | (leading_zero & (whole > 1))) return false;
  if (at == end) return true;
  if (*at == '.' && (++at, skip_digits() == 0)) return false;
  if (at == end) return true;
  if (*at != 'e' && *at != 'E') return false;
  at += at[1] == '-' || at[1] == '+' ? 2 : 1;
  return skip_digits() > 0 && at == end;
}

std::string NotJson(std::string_view why) { return "not JSON: " + std::string(why); }

}  // namespace

// Walks through every value, as On-Demand checks only what it is asked for. Functions that return
// false have set `fault_`.
class RowParser::Walker {
 public:
  explicit Walker(ParserOptions options) : options_(std::move(options)) {}

  void Reset(size_t text_bytes) {
    tokens_.clear();
    // Never grows meanwhile, since unescaping makes no string longer.
    free_ = reinterpret_cast<uint8_t*>(unescaped_.Reserve(text_bytes + TextBuffer::kSlack));
  }

  std::optional<Fault> Parse(std::string_view row) {
    const size_t first = tokens_.size();
    uint8_t* const free = free_;
    row_ = row;
    FindBackslash(0);
    if (Row()) return std::nullopt;
    tokens_.resize(first);
    free_ = free;
    return std::move(fault_);
  }

  const Token* tokens() const { return tokens_.data(); }

 private:
  bool Row() {
    if (!options_.wrapper) {
      return Document() && (row_.front() == '{' || Fail(row_.data(), "not an object", false));
    }
    const size_t wrapper = Open(Token::kObject);
    Add(Token::kString, *options_.wrapper);
    return Document() && Close(wrapper);
  }

  bool Document() {
    if (row_.size() > parser_.capacity() &&
        parser_.allocate(std::bit_ceil(row_.size())) != simdjson::SUCCESS) {
      throw std::bad_alloc();
    }
    ondemand::document document;
    const size_t readable = row_.size() + simdjson::SIMDJSON_PADDING;
    if (const auto error = parser_.iterate(row_.data(), row_.size(), readable).get(document)) {
      return Unscannable(error);
    }
    if (row_.front() != '{' && row_.front() != '[') {
      if (document.raw_json_token().value_unsafe().size() != row_.size()) return Misspelt(row_);
      return row_.front() == '"' ? String(row_) : Word(row_);
    }
    ondemand::value root;
    if (document.get_value().get(root) != simdjson::SUCCESS) {
      return Fail(&row_.back(), NotJson(row_.front() == '{' ? "the row does not end with }"
                                                            : "the row does not end with ]"));
    }
    if (Nested(root, row_.front(), 1)) {
      if (document.at_end()) return true;
      Fail(nullptr, NotJson("more text follows the row"));
    }
    if (fault_.at == nullptr) {
      const auto reached = document.current_location();
      fault_.at = reached.error() == simdjson::SUCCESS ? reached.value_unsafe() : &row_.back();
    }
    return false;
  }

  [[gnu::always_inline]] bool Value(ondemand::value& value, int depth) {
    const std::string_view token = value.raw_json_token();
    const char first = *token.data();  // Past the end of a row that is cut short, it has no size.
    if (first == '"') {
      std::ignore = value.get_raw_json_string();  // Left unread, it could be skipped as a key.
      return String(token);
    }
    if (first == '{' || first == '[') return Nested(value, first, depth + 1);
    if (first == ',' || first == '}' || first == ']') return Misplaced();
    return Word(WithoutTrailingSpace(token));
  }

  [[gnu::flatten]] bool Nested(ondemand::value value, char bracket, int depth) {
    if (depth > kMaxDepth) return TooDeep();
    const size_t index = Open(bracket == '{' ? Token::kObject : Token::kArray);
    if (bracket == '{') {
      for (auto result : value.get_object()) {
        if (result.error() != simdjson::SUCCESS) return Misplaced();
        ondemand::field& member = result.value_unsafe();
        if (!String(member.key_raw_json_token())) return false;
        if (tokens_.back().kind != Token::kString) return BrokenKey();
        if (!Value(member.value(), depth)) return false;
      }
      if (options_.duplicates != ParserOptions::Keep::kAll) DropDuplicates(index);
    } else {
      for (auto result : value.get_array()) {
        if (result.error() != simdjson::SUCCESS) return Misplaced();
        if (!Value(result.value_unsafe(), depth)) return false;
      }
    }
    return Close(index);
  }

  bool String(std::string_view token) {
    token = WithoutTrailingSpace(token);
    const std::string_view text(token.data() + 1, token.size() - 2);
    if (backslash_ < &token.back()) return EscapedString(text);
    return Add(Token::kString, text);
  }

  void FindBackslash(size_t from) {
    backslash_ = row_.data() + std::min(row_.find('\\', from), row_.size());
  }

  [[gnu::noinline]] bool EscapedString(std::string_view text) {
    FindBackslash(text.data() + text.size() - row_.data());
    const ondemand::raw_json_string raw(reinterpret_cast<const uint8_t*>(text.data()));
    std::string_view plain;
    if (parser_.unescape(raw, free_).get(plain) == simdjson::SUCCESS) {
      return Add(Token::kString, plain);
    }
    if (parser_.unescape_wobbly(raw, free_).error() == simdjson::SUCCESS) {
      return Add(Token::kBrokenString, text);
    }
    return Fail(text.data(), NotJson("a string has a backslash that begins no escape"));
  }

  bool Word(std::string_view text) {
    if (IsNumber(text)) return Add(Token::kNumber, text);
    if (text == "null") return Add(Token::kNull, {});
    if (text == "true" || text == "false") return Add(Token::kBoolean, text);
    return IsNotFinite(text) ? Add(Token::kNumber, text) : Misspelt(text);
  }

  bool Add(Token::Kind kind, std::string_view text) {
    tokens_.emplace_back(text.data(), static_cast<uint32_t>(text.size()), kind);
    return true;
  }

  size_t Open(Token::Kind kind) {
    Add(kind, {});
    return tokens_.size() - 1;
  }

  bool Close(size_t index) {
    tokens_[index].size = static_cast<uint32_t>(tokens_.size() - index - 1);
    return true;
  }

  // The object at `index` is the last in `tokens_`, and still open.
  [[gnu::noinline]] void DropDuplicates(size_t index) {
    const Token* const end = tokens_.data() + tokens_.size();
    std::unordered_map<std::string_view, const Token*> kept;
    for (const Token* key = tokens_[index].first(); key != end; key = key[1].next()) {
      const auto entry = kept.emplace(key->text(), key).first;
      if (options_.duplicates == ParserOptions::Keep::kLast) entry->second = key;
    }
    size_t size = index + 1;
    for (const Token* key = tokens_[index].first(); key != end;) {
      const Token* const next = key[1].next();
      if (kept[key->text()] != key) key = next;
      while (key != next) tokens_[size++] = *key++;
    }
    tokens_.resize(size);
  }

  [[gnu::cold, gnu::noinline]] bool Fail(const char* at, std::string reason,
                                         bool malformed = true) {
    fault_ = {std::move(reason), at, malformed};
    return false;
  }

  [[gnu::cold, gnu::noinline]] bool Unscannable(simdjson::error_code error) {
    if (error == simdjson::UTF8_ERROR) {
      return Fail(row_.data(), std::string(TextReader::kNotUtf8), false);
    }
    if (error == simdjson::UNESCAPED_CHARS) {
      return Fail(row_.data(), NotJson("a string has a line break or another control character"));
    }
    return Fail(row_.data(), NotJson(error == simdjson::UNCLOSED_STRING
                                         ? "a string has no closing quote"
                                         : simdjson::error_message(error)));
  }

  [[gnu::cold, gnu::noinline]] bool Misspelt(std::string_view text) {
    constexpr size_t kShown = 40;
    const auto odd = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; });
    const size_t shown = std::min<size_t>(odd - text.begin(), kShown);
    return Fail(text.data(), NotJson("expected a value, found " + std::string(text, 0, shown) +
                                     (shown < text.size() ? "..." : "")));
  }

  [[gnu::cold, gnu::noinline]] bool Misplaced() {
    return Fail(nullptr, NotJson("a comma, colon, bracket or quote is missing or out of place"));
  }

  [[gnu::cold, gnu::noinline]] bool TooDeep() {
    return Fail(nullptr, "nested deeper than the limit of " + std::to_string(kMaxDepth), false);
  }

  [[gnu::cold, gnu::noinline]] bool BrokenKey() {
    return Fail(tokens_.back().data, "a key holds half a surrogate pair, which is no character",
                false);
  }

  const ParserOptions options_;
  ondemand::parser parser_;
  std::vector<Token> tokens_;
  TextBuffer unescaped_;
  uint8_t* free_ = nullptr;  // In `unescaped_`.

  std::string_view row_;
  const char* backslash_ = nullptr;  // The next in the row, or its end.
  Fault fault_;
};

RowParser::RowParser(ParserOptions options) : walker_(std::make_unique<Walker>(std::move(options))) {}
RowParser::~RowParser() = default;

void RowParser::Reset(size_t text_bytes) { walker_->Reset(text_bytes); }
std::optional<Fault> RowParser::Parse(std::string_view row) { return walker_->Parse(row); }
const Token* RowParser::tokens() const { return walker_->tokens(); }

}  // namespace bowshot::json

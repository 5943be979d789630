#include "format/json/row_parser.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>
#include <vector>

#include <hwy/highway.h>

#include "core/text/parse_padded.h"
#include "core/text/text_buffer.h"
#include "core/text/validate.h"
#include "format/json/escapes.h"
#include "format/json/json_limits.h"
#include "format/text/text_reader.h"

// One pass over the text. The tokens of a table are a few bytes each, and for those it takes half
// the time of simdjson's two: indexing them, and then walking the index.
namespace bowshot::json {
namespace {

// Returns the first quote, backslash, control character or byte beyond ASCII, or else a place
// from `end` on. Every processor has vectors of this size, and few strings would fill a longer one.
const char* FindSpecial(const char* at, const char* end) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<int8_t, 16> tag;
  for (; at < end; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const int8_t*>(at));
    const auto marks = hn::Or(hn::Eq(bytes, hn::Set(tag, '"')), hn::Eq(bytes, hn::Set(tag, '\\')));
    const intptr_t first = hn::FindFirstTrue(tag, hn::Or(marks, hn::Lt(bytes, hn::Set(tag, ' '))));
    if (first >= 0) return at + first;
  }
  return at;
}

// Returns null if there is no digit.
[[gnu::always_inline]] inline const char* SkipDigits(const char* const start) {
  const char* at = start;
  for (int count = 8; count == 8; at += count) {
    const uint64_t word = text::padded::Load(at) ^ text::padded::kZeros;
    count = std::countr_zero(text::padded::NonDigits(word)) / 8;
  }
  return at == start ? nullptr : at;
}

// Returns null if no number of JSON begins here.
[[gnu::always_inline]] inline const char* SkipNumber(const char* start) {
  if (*start == '-') ++start;
  const char* at = SkipDigits(start);
  if (at == nullptr || ((*start == '0') & (at - start > 1))) return nullptr;
  if (*at == '.') at = SkipDigits(at + 1);
  if (at == nullptr || (*at | 0x20) != 'e') return at;
  return SkipDigits(at + (at[1] == '-' || at[1] == '+' ? 2 : 1));
}

}  // namespace

// Each function for a part of the grammar takes the place where that begins, and returns the place
// after it, or else null, having set `fault_`.
class RowParser::Walker {
 public:
  explicit Walker(ParserOptions options) : options_(std::move(options)) {}

  void Reset(size_t text_bytes) {
    tokens_.clear();
    // Never grows meanwhile, since unescaping makes no string longer.
    free_ = unescaped_.Reserve(text_bytes);
  }

  std::optional<Fault> Parse(std::string_view row) {
    const size_t first = tokens_.size();
    char* const free = free_;
    end_ = row.data() + row.size();
    if (Row(&row.front()) != nullptr) return std::nullopt;
    tokens_.resize(first);
    free_ = free;
    return std::move(fault_);
  }

  const Token* tokens() const { return tokens_.data(); }

 private:
  const char* Row(const char* const start) {
    const size_t index = tokens_.size();
    if (options_.wrapper) {
      Add(Token::kObject, {});
      Add(Token::kString, *options_.wrapper);
    }
    const char* at = Value(start, *start, 0);
    if (at == nullptr) return nullptr;
    if (at != end_) return Expected("the end of the row", at);
    if (!options_.wrapper && *start != '{') return Fail(start, "not an object", false);
    return Close(index, at);
  }

  // Moves past spaces, and returns the character there, or 0 at the end.
  [[gnu::always_inline]] char Peek(const char*& at) const {
    for (; at < end_; ++at) {
      if (!IsSpace(*at)) [[likely]] {
        return *at;
      }
    }
    return 0;
  }

  [[gnu::always_inline]] const char* Value(const char* at, char first, int depth) {
    if (first == '"') return String(at + 1);
    if (first == '{') return Object(at, depth + 1);
    if (first == '[') return Array(at, depth + 1);
    const char* const after = first > 0 && first <= '9' ? SkipNumber(at) : nullptr;
    if (after == nullptr || after > end_) return Word(at);
    Add(Token::kNumber, {at, after});
    return after;
  }

  const char* Object(const char* at, int depth) {
    if (depth > kMaxDepth) return TooDeep(at);
    const size_t index = Add(Token::kObject, {});
    char next = Peek(++at);
    if (next == '}') return at + 1;
    while (true) {
      if (next != '"') return Expected("a key in double quotes", at);
      at = String(at + 1, /*is_key=*/true);
      if (at == nullptr) return nullptr;
      if (Peek(at) != ':') return Expected("a colon", at);
      next = Peek(++at);
      at = Value(at, next, depth);
      if (at == nullptr) return nullptr;
      next = Peek(at);
      if (next != ',') break;
      next = Peek(++at);
    }
    if (next != '}') return Expected(", or }", at);
    if (options_.duplicates != ParserOptions::Keep::kAll) DropDuplicates(index);
    return Close(index, at + 1);
  }

  const char* Array(const char* at, int depth) {
    if (depth > kMaxDepth) return TooDeep(at);
    const size_t index = Add(Token::kArray, {});
    char next = Peek(++at);
    if (next == ']') return at + 1;
    while (true) {
      at = Value(at, next, depth);
      if (at == nullptr) return nullptr;
      next = Peek(at);
      if (next != ',') break;
      next = Peek(++at);
    }
    return next == ']' ? Close(index, at + 1) : Expected(", or ]", at);
  }

  // Begins after the opening quote.
  [[gnu::always_inline]] const char* String(const char* start, bool is_key = false) {
    const char* const stop = FindSpecial(start, end_);
    if (stop >= end_ || *stop != '"') [[unlikely]] {
      return SpecialString(start, stop, is_key);
    }
    Add(Token::kString, {start, stop});
    return stop + 1;
  }

  [[gnu::noinline]] const char* SpecialString(const char* start, const char* at, bool is_key) {
    const auto beyond_ascii = [](char c) { return static_cast<uint8_t>(c) >= 0x80; };
    bool has_escapes = false;
    bool is_ascii = true;
    for (; at < end_ && *at != '"'; at = FindSpecial(at, end_)) {
      if (*at == '\\') {
        has_escapes = true;
        at += 2;
      } else if (beyond_ascii(*at)) {
        is_ascii = false;
        at = std::find_if_not(at, end_, beyond_ascii);
      } else {
        return Fail(at, "not JSON: a string has a line break or another control character");
      }
    }
    if (at >= end_) return Fail(start, "not JSON: a string has no closing quote");
    const std::string_view text(start, at);
    if (!is_ascii && text::FindInvalidUtf8(text)) return Fail(start, TextReader::kNotUtf8, false);
    if (has_escapes) return EscapedString(text, is_key);
    Add(Token::kString, text);
    return at + 1;
  }

  const char* EscapedString(std::string_view text, bool is_key) {
    char* const begin = free_;
    const Escapes escapes = Unescape(text, free_);
    if (escapes == Escapes::kMalformed) {
      return Fail(&text.front(), "not JSON: a string has a backslash that begins no escape");
    }
    if (escapes == Escapes::kSound) {
      Add(Token::kString, {begin, free_});
    } else if (is_key) {
      return Fail(&text.front(), "a key has half a surrogate pair, which is no character", false);
    } else {
      Add(Token::kBrokenString, text);
    }
    return text.data() + text.size() + 1;
  }

  const char* Word(const char* at) {
    const std::string_view rest(at, end_);
    const auto take = [&](std::string_view word, Token::Kind kind) {
      if (!rest.starts_with(word)) return false;
      Add(kind, kind == Token::kNull ? std::string_view() : rest.substr(0, word.size()));
      at += word.size();
      return true;
    };
    const bool known = take("null", Token::kNull) || take("true", Token::kBoolean) ||
                       take("false", Token::kBoolean) || take("NaN", Token::kNumber) ||
                       take("Infinity", Token::kNumber) || take("-Infinity", Token::kNumber);
    return known ? at : Expected("a value", at);
  }

  // Returns the token's index.
  [[gnu::always_inline]] size_t Add(Token::Kind kind, std::string_view text) {
    Token& token = tokens_.emplace_back();
    token.data = text.data();
    token.size = static_cast<uint32_t>(text.size());
    token.kind = kind;
    return tokens_.size() - 1;
  }

  const char* Close(size_t index, const char* after) {
    tokens_[index].size = static_cast<uint32_t>(tokens_.size() - index - 1);
    return after;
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

  [[gnu::cold]] const char* Fail(const char* at, std::string_view reason, bool malformed = true) {
    fault_ = {std::string(reason), at, malformed};
    return nullptr;
  }

  [[gnu::cold]] const char* Expected(std::string_view what, const char* at) {
    constexpr size_t kShown = 20;
    const bool at_end = Peek(at) == 0 && at >= end_;
    const std::string_view rest = std::string_view(at, end_).substr(0, kShown);
    std::string found(rest.begin(),
                      std::ranges::find_if(rest, [](char c) { return c <= ' ' || c > '~'; }));
    if (found.empty()) found = at_end ? "the end of the row" : "a character that has no place here";
    return Fail(at, "not JSON: expected " + std::string(what) + ", found " + found);
  }

  [[gnu::cold]] const char* TooDeep(const char* at) {
    return Fail(at, "nested deeper than the limit of " + std::to_string(kMaxDepth), false);
  }

  const ParserOptions options_;
  std::vector<Token> tokens_;
  TextBuffer unescaped_;
  char* free_ = nullptr;       // In `unescaped_`.
  const char* end_ = nullptr;  // Of the row.
  Fault fault_;
};

RowParser::RowParser(ParserOptions options)
    : walker_(std::make_unique<Walker>(std::move(options))) {}
RowParser::~RowParser() = default;

void RowParser::Reset(size_t text_bytes) { walker_->Reset(text_bytes); }
std::optional<Fault> RowParser::Parse(std::string_view row) { return walker_->Parse(row); }
const Token* RowParser::tokens() const { return walker_->tokens(); }

}  // namespace bowshot::json

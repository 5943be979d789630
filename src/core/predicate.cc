#include "core/predicate.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "core/conditions.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

using condition::Column;
using condition::Literal;
using condition::Operand;
using condition::Operator;
using condition::Ptr;

constexpr int kMaxDepth = 100;

struct Spelling {
  std::string_view text;
  Operator op;
  Operator negated;   // NOT (a op b)
  Operator mirrored;  // b op a
};

// Longer spellings come before their prefixes.
constexpr auto kOperators = [] {
  using enum Operator;
  return std::to_array<Spelling>({{"<>", kNotEqual, kEqual, kNotEqual},
                                  {"!=", kNotEqual, kEqual, kNotEqual},
                                  {"<=", kLessEqual, kGreater, kGreaterEqual},
                                  {">=", kGreaterEqual, kLess, kLessEqual},
                                  {"==", kEqual, kNotEqual, kEqual},
                                  {"=", kEqual, kNotEqual, kEqual},
                                  {"<", kLess, kGreaterEqual, kGreater},
                                  {">", kGreater, kLessEqual, kLess}});
}();

const Spelling& SpellingOf(Operator op) {
  return *std::ranges::find(kOperators, op, &Spelling::op);
}

Ptr Compare(const Column& column, Operator op, Operand operand, bool negated) {
  return condition::Compare(column, negated ? SpellingOf(op).negated : op, std::move(operand));
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsNameLetter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

// Recursive descent. Each rule is told whether an odd number of NOTs encloses it.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(Trim(text)) {}

  arrow::Result<Ptr> ParseAll() {
    ARROW_ASSIGN_OR_RAISE(auto result, ParseList(/*any=*/true, /*negated=*/false, 0));
    if (!rest_.empty()) return Expected("AND, OR or the end");
    return result;
  }

 private:
  arrow::Result<Ptr> ParseList(bool any, bool negated, int depth) {
    std::vector<Ptr> parts;
    do {
      ARROW_ASSIGN_OR_RAISE(auto part,
                            any ? ParseList(false, negated, depth) : ParseFactor(negated, depth));
      parts.push_back(std::move(part));
    } while (Take(any ? "or" : "and"));
    return any != negated ? condition::AnyOf(parts) : condition::AllOf(parts);
  }

  arrow::Result<Ptr> ParseFactor(bool negated, int depth) {
    if (depth > kMaxDepth) {
      return UsageError("--where is nested deeper than " + std::to_string(kMaxDepth));
    }
    if (Take("not")) return ParseFactor(!negated, depth + 1);
    if (Take("(")) {
      ARROW_ASSIGN_OR_RAISE(auto inner, ParseList(true, negated, depth + 1));
      if (!Take(")")) return Expected("\")\"");
      return inner;
    }
    ARROW_ASSIGN_OR_RAISE(const Operand left, ParseOperand());
    const auto* column = std::get_if<Column>(&left);
    for (const Spelling& spelling : kOperators) {
      if (!Take(spelling.text)) continue;
      ARROW_ASSIGN_OR_RAISE(const Operand right, ParseOperand());
      if (column) return Compare(*column, spelling.op, right, negated);
      if (const auto* other = std::get_if<Column>(&right)) {
        return Compare(*other, spelling.mirrored, left, negated);
      }
      return UsageError("--where: a comparison needs a column on one side");
    }
    if (!column) return Expected("a comparison");
    return ParseTest(*column, negated);
  }

  // What may follow a column, other than a comparison.
  arrow::Result<Ptr> ParseTest(const Column& column, bool negated) {
    if (Take("is")) {
      negated = negated != Take("not");
      if (!Take("null")) return Expected("NULL");
      return condition::IsNull(column, negated);
    }
    const bool has_not = Take("not");
    negated = negated != has_not;
    if (Take("in")) return ParseIn(column, negated);
    if (Take("between")) return ParseBetween(column, negated);
    if (const bool ignore_case = Take("ilike"); ignore_case || Take("like")) {
      if (!rest_.starts_with('\'')) return Expected("a pattern in single quotes");
      ARROW_ASSIGN_OR_RAISE(auto pattern, ParseQuoted());
      return condition::Like(column, std::move(pattern), ignore_case, negated);
    }
    if (has_not) return Expected("IN, BETWEEN or LIKE");
    return Compare(column, Operator::kEqual, Literal{"true"}, negated);
  }

  arrow::Result<Ptr> ParseIn(const Column& column, bool negated) {
    if (!Take("(")) return Expected("\"(\"");
    std::vector<Ptr> parts;
    do {
      ARROW_ASSIGN_OR_RAISE(auto item, ParseOperand());
      parts.push_back(Compare(column, Operator::kEqual, std::move(item), negated));
    } while (Take(","));
    if (!Take(")")) return Expected("\",\" or \")\"");
    return negated ? condition::AllOf(parts) : condition::AnyOf(parts);
  }

  arrow::Result<Ptr> ParseBetween(const Column& column, bool negated) {
    ARROW_ASSIGN_OR_RAISE(const auto low, ParseOperand());
    if (!Take("and")) return Expected("AND");
    ARROW_ASSIGN_OR_RAISE(const auto high, ParseOperand());
    const std::vector<Ptr> parts = {Compare(column, Operator::kGreaterEqual, low, negated),
                                    Compare(column, Operator::kLessEqual, high, negated)};
    return negated ? condition::AnyOf(parts) : condition::AllOf(parts);
  }

  arrow::Result<Operand> ParseOperand() {
    if (rest_.starts_with('\'') || rest_.starts_with('"') || rest_.starts_with('`')) {
      const bool is_text = rest_.starts_with('\'');
      ARROW_ASSIGN_OR_RAISE(auto text, ParseQuoted());
      return is_text ? Operand(Literal{std::move(text), true}) : Column{std::move(text)};
    }
    if (const size_t length = NumberLength(); length > 0) return Literal{Advance(length)};
    const auto length = std::ranges::find_if_not(rest_, IsNameLetter) - rest_.begin();
    if (length == 0) return Expected("a column or a value");
    std::string word = Advance(length);
    const std::string lower = Lower(word);
    if (lower == "true" || lower == "false") return Literal{lower};
    if (lower == "null") return UsageError("--where: nothing equals NULL. Write IS NULL");
    const bool is_type = lower == "date" || lower.starts_with("time");
    if (is_type && rest_.starts_with('\'')) return ParseOperand();
    return Column{std::move(word)};
  }

  size_t NumberLength() const {
    const size_t first = rest_.find_first_not_of("+-.");
    if (first > 2 || !IsDigit(rest_[first])) return 0;
    size_t end = first;
    while (end < rest_.size() &&
           (IsNameLetter(rest_[end]) || rest_[end] == '.' ||
            ((rest_[end] == '+' || rest_[end] == '-') && Lower(rest_.substr(end - 1, 1)) == "e"))) {
      ++end;
    }
    return end;
  }

  arrow::Result<std::string> ParseQuoted() {
    const char quote = rest_[0];
    std::string text;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == quote && (i + 1 == rest_.size() || rest_[i + 1] != quote)) {
        Advance(i + 1);
        return text;
      }
      text += rest_[i];
      if (rest_[i] == quote) ++i;
    }
    return Expected("a closing quote");
  }

  // Passes over a keyword or a symbol, if it comes next.
  bool Take(std::string_view token) {
    if (!EqualIgnoringCase(rest_.substr(0, token.size()), token)) return false;
    if (IsNameLetter(token.back()) && rest_.size() > token.size() &&
        IsNameLetter(rest_[token.size()])) {
      return false;
    }
    Advance(token.size());
    return true;
  }

  std::string Advance(size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_ = Trim(rest_.substr(length));
    return taken;
  }

  arrow::Status Expected(const std::string& what) const {
    return UsageError("--where: expected " + what + " at " +
                      (rest_.empty() ? "the end" : Quote(rest_.substr(0, 30))) +
                      ". On files it takes comparisons, IN, BETWEEN, LIKE and IS NULL, joined by "
                      "AND, OR and NOT");
  }

  std::string_view rest_;
};

}  // namespace

arrow::Result<Ptr> Predicate::Parse(std::string_view text) { return Parser(text).ParseAll(); }

Ptr Predicate::Of(const KeyRange& range) {
  const Column key{range.column};
  std::vector<Ptr> bounds = {condition::Compare(key, Operator::kGreaterEqual, range.lower)};
  if (range.upper) bounds.push_back(condition::Compare(key, Operator::kLessEqual, range.upper));
  const Ptr within = condition::AllOf(bounds);
  return range.with_nulls ? condition::AnyOf({within, condition::IsNull(key, false)}) : within;
}

}  // namespace bowshot

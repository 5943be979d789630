#include "config/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "config/variables.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

using Value = std::optional<std::string>;  // Nothing for null.

constexpr int kMaxDepth = 100;

// From the loosest to the tightest. Within a level, longer spellings come before their prefixes.
constexpr std::array<std::string_view, 5> kLevels = {"||", "&&", "==,!=,<=,>=,<,>", "+,-", "*,/"};

Value Truth(bool holds) { return holds ? "true" : "false"; }

// Holds every 64-bit integer exactly.
std::optional<long double> Number(const Value& value) {
  if (!value) return std::nullopt;
  long double number = 0;
  const char* end = value->data() + value->size();
  const auto result = std::from_chars(value->data(), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

Value Printed(long double number) {
  std::array<char, 64> text{};
  return std::string(text.begin(), std::to_chars(text.begin(), text.end(), number).ptr);
}

Value Compared(const Value& a, const std::string& op, const Value& b) {
  if (!a || !b) return Truth(op == "==" ? a == b : op == "!=" && a != b);
  const auto x = Number(a);
  const auto y = Number(b);
  const std::partial_ordering order = x && y ? *x <=> *y : std::partial_ordering(*a <=> *b);
  if (op == "!=") return Truth(order != 0);
  return Truth((op.ends_with('=') && order == 0) || (op[0] == '<' && order < 0) ||
               (op[0] == '>' && order > 0));
}

bool IsPathLetter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_.[]").find(c) != std::string_view::npos;
}

// Evaluates as it parses. What && or || need not look at is parsed only.
class Evaluator {
 public:
  Evaluator(std::string_view text, const Variables* variables)
      : rest_(Trim(text)), variables_(variables) {}

  arrow::Result<bool> Run() {
    ARROW_ASSIGN_OR_RAISE(const Value value, Level(0));
    if (!rest_.empty()) return Expected("an operator");
    return AsFlag(value);
  }

 private:
  arrow::Result<Value> Level(size_t level) {
    if (level == kLevels.size()) return Operand();
    ARROW_ASSIGN_OR_RAISE(Value left, Level(level + 1));
    const auto operators = SplitList(kLevels[level]);
    while (true) {
      const auto op =
          std::ranges::find_if(operators, [&](const std::string& text) { return Take(text); });
      if (op == operators.end()) return left;
      if (*op == "||" || *op == "&&") {
        ARROW_ASSIGN_OR_RAISE(left, Junction(left, *op == "||", level));
      } else {
        ARROW_ASSIGN_OR_RAISE(const Value right, Level(level + 1));
        ARROW_ASSIGN_OR_RAISE(left, Apply(left, *op, right));
      }
    }
  }

  arrow::Result<Value> Junction(const Value& left, bool deciding, size_t level) {
    ARROW_ASSIGN_OR_RAISE(const bool first, AsFlag(left));
    const Variables* const variables = variables_;
    if (first == deciding) variables_ = nullptr;
    ARROW_ASSIGN_OR_RAISE(const Value right, Level(level + 1));
    ARROW_ASSIGN_OR_RAISE(const bool second, AsFlag(right));
    variables_ = variables;
    return Truth(first == deciding ? first : second);
  }

  arrow::Result<Value> Apply(const Value& a, const std::string& op, const Value& b) const {
    if (op.find_first_of("=<>") != std::string::npos) return Compared(a, op, b);
    const auto x = Number(a);
    const auto y = Number(b);
    if (x && y)
      return Printed(op == "+" ? *x + *y : op == "-" ? *x - *y : op == "*" ? *x * *y : *x / *y);
    if (op == "+" || !variables_) return a.value_or("") + b.value_or("");
    return arrow::Status::Invalid(op, " needs two numbers");
  }

  arrow::Result<Value> Operand() {
    if (++depth_ > kMaxDepth) return arrow::Status::Invalid("the condition is nested too deeply");
    auto value = BareOperand();
    --depth_;
    return value;
  }

  arrow::Result<Value> BareOperand() {
    if (Take("!")) {
      ARROW_ASSIGN_OR_RAISE(const Value value, Operand());
      ARROW_ASSIGN_OR_RAISE(const bool flag, AsFlag(value));
      return Truth(!flag);
    }
    if (Take("-")) {
      ARROW_ASSIGN_OR_RAISE(const Value value, Operand());
      return Apply("0", "-", value);
    }
    if (const bool brace = Take("{"); brace || Take("(")) {
      ARROW_ASSIGN_OR_RAISE(Value value, Level(0));
      if (!Take(brace ? "}" : ")")) return Expected("a closing bracket");
      return value;
    }
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      const size_t close = rest_.find(rest_[0], 1);
      if (close == std::string_view::npos) return Expected("a closing quote");
      const std::string text = Advance(close + 1).substr(1, close - 1);
      return variables_ ? variables_->FillPlainly(text) : text;
    }
    std::string word = Advance(std::ranges::find_if_not(rest_, IsPathLetter) - rest_.begin());
    if (word.empty()) return Expected("a value");
    if (word == "null" || word == "nil") return std::nullopt;
    if (word == "true" || word == "false" || Number(word)) return word;
    return Take("(") ? Call(word) : Variable(word);
  }

  arrow::Result<Value> Call(const std::string& name) {
    std::vector<Value> arguments;
    do {
      ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), Level(0));
    } while (Take(","));
    if (!Take(")")) return Expected("a closing bracket");
    const std::string first = arguments[0].value_or("");
    if (arguments.size() == 2 && name == "contains")
      return Truth(first.find(arguments[1].value_or("")) != std::string::npos);
    if (arguments.size() == 1) {
      // A query's result stands for its number of rows.
      if (name == "length") return last_was_result_ ? first : std::to_string(first.size());
      if (name == "is_empty") return Truth(last_was_result_ ? first == "0" : first.empty());
      if (name == "is_null") return Truth(!arguments[0]);
      if (name == "int_parse" || name == "float_parse") return Apply(arguments[0], "*", "1");
    }
    return arrow::Status::Invalid(
        "the functions are contains(a, b), length, is_empty, is_null, int_parse and float_parse, "
        "not ",
        name);
  }

  arrow::Result<Value> Variable(const std::string& name) {
    if (!variables_) return std::nullopt;
    const auto* rows = variables_->Find(name + ".#");
    last_was_result_ = rows != nullptr;
    if (const auto* value = rows ? rows : variables_->Find(name)) return value->text;
    if (name.starts_with("env.")) return std::nullopt;
    return arrow::Status::Invalid("there is no variable ", name);
  }

  arrow::Result<bool> AsFlag(const Value& value) const {
    if (value == "true" || value == "false" || !variables_) return value == "true";
    return arrow::Status::Invalid("a condition gives neither true nor false");
  }

  bool Take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    Advance(token.size());
    return true;
  }

  std::string Advance(size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_ = Trim(rest_.substr(length));
    return taken;
  }

  arrow::Status Expected(std::string_view what) const {
    return arrow::Status::Invalid("expected ", what, " at ",
                                  rest_.empty() ? "the end" : Quote(rest_.substr(0, 30)));
  }

  std::string_view rest_;
  const Variables* variables_;  // Null while only parsing.
  bool last_was_result_ = false;
  int depth_ = 0;
};

}  // namespace

arrow::Result<bool> IsTrue(std::string_view expression, const Variables& variables) {
  return Evaluator(expression, &variables).Run();
}

arrow::Status CheckSyntax(std::string_view expression) {
  return Evaluator(expression, nullptr).Run().status();
}

}  // namespace bowshot::config

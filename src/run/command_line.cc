// CommandOf() of command.h.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "core/strings.h"
#include "run/command.h"

namespace bowshot::run {
namespace {

using config::Variables;

constexpr std::string_view kShells = "sh,bash,dash,zsh,ksh,ash";
// Each takes its arguments, or its input, for code once more.
constexpr std::string_view kEvaluators =
    "eval,ssh,su,source,trap,watch,xargs,let,declare,fish,csh,tcsh";

bool IsAmong(std::string_view list, const std::string& word) {
  return std::ranges::count(SplitList(list), std::filesystem::path(word).filename().string()) > 0;
}

bool IsWordLetter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_./-").find(c) != std::string_view::npos;
}

// Whether no shell would see more in the value than one word.
bool IsHarmless(const Variables::Value& value, bool in_arithmetic) {
  if (value.trust == Variables::Trust::kAuthored) return true;
  const std::string text = value.text.value_or("");
  if (in_arithmetic) return ParseInteger(text).has_value();
  return std::ranges::all_of(
      text, [](char c) { return IsWordLetter(c) || c == ':' || c == '+' || c == ','; });
}

// As "public"."orders": quotes that are closed, around plain words, start nothing.
bool IsQuotedWords(const Variables::Value& value) {
  std::string bare = value.text.value_or("");
  const size_t quotes = std::erase(bare, '"');
  return value.trust == Variables::Trust::kName && quotes > 0 && quotes % 2 == 0 &&
         std::ranges::all_of(bare, IsWordLetter);
}

bool EvaluatesAgain(std::string_view script) {
  std::string word;
  for (size_t i = 0; i <= script.size(); ++i) {
    if (i < script.size() && IsWordLetter(script[i])) {
      word += script[i];
    } else if (const std::string found = std::exchange(word, "");
               IsAmong(kShells, found) || IsAmong(kEvaluators, found)) {
      return true;
    }
  }
  return script.find("[[") != std::string_view::npos || script.find("<<") != std::string_view::npos;
}

// Returns the quote that is open at the end of the script, or 0.
char OpenQuote(std::string_view script) {
  std::string open;  // Quotes, and a "(" for each $( that starts them afresh.
  for (size_t i = 0; i < script.size(); ++i) {
    const char c = script[i];
    const char inside = open.empty() ? '(' : open.back();
    if (inside == '\'') {
      if (c == '\'') open.pop_back();
    } else if (c == '\\') {
      ++i;
    } else if (!open.empty() && c == (inside == '(' ? ')' : inside)) {
      open.pop_back();
    } else if (inside == '(' ? c == '\'' || c == '"' || c == '('
                             : c == '(' && script[i - 1] == '$') {
      open += c;
    }
  }
  return open.empty() || open.back() == '(' ? '\0' : open.back();
}

arrow::Status Unsafe(std::string_view name) {
  return arrow::Status::Invalid("{", name,
                                "} holds more than a plain word, and the command would hand it to "
                                "a shell as code. Pass it through env");
}

arrow::Result<std::string> FillScript(const std::string& script, const Variables& variables,
                                      Command& command) {
  const bool again = EvaluatesAgain(script);
  const bool arithmetic = script.find("((") != std::string::npos;
  return variables.Fill(
      script,
      [&](std::string_view name, const Variables::Value& value,
          std::string_view before) -> arrow::Result<std::string> {
        if (IsHarmless(value, arithmetic) && !value.text.value_or("").empty()) return *value.text;
        if (again && !arithmetic && IsQuotedWords(value)) return *value.text;
        if (again || arithmetic) return Unsafe(name);
        const std::string variable = "BOWSHOT_VALUE_" + std::to_string(command.environment.size());
        command.environment.push_back(variable + "=" + value.text.value_or(""));
        const std::string reference = "${" + variable + "}";
        const char quote = OpenQuote(before);
        return quote == '"' ? reference
                            : (quote == '\'' ? "'\"" + reference + "\"'" : '"' + reference + '"');
      });
}

}  // namespace

arrow::Result<Command> CommandOf(const config::Node& hook, const Variables& variables) {
  Command command{.folder = variables.FillPlainly(hook["working_dir"].text),
                  .timeout_seconds = ParseInteger(hook["timeout"].text).value_or(0)};
  for (const config::Node& variable : hook["env"].items) {
    command.environment.push_back(variable.key + "=" + variables.FillPlainly(variable.text));
  }
  ARROW_ASSIGN_OR_RAISE(auto words, hook["command"].Texts());
  if (hook["command"].kind == config::Node::Kind::kScalar) words = {"/bin/sh", "-c", words[0]};
  const bool has_script = words.size() > 2 && IsAmong(kShells, words[0]) &&
                          words[1].starts_with('-') && words[1].ends_with('c');
  const bool again = !has_script && std::ranges::any_of(words, [&](const std::string& word) {
    // A shell that is given a file keeps its arguments as data.
    const bool runs_file = &word == words.data() && IsAmong(kShells, word) && words.size() > 1 &&
                           !words[1].starts_with('-');
    return !runs_file && (IsAmong(kShells, word) || IsAmong(kEvaluators, word));
  });
  const auto as_argument = [&](std::string_view name, const Variables::Value& value,
                               std::string_view) -> arrow::Result<std::string> {
    if (again && !IsHarmless(value, false) && !IsQuotedWords(value)) return Unsafe(name);
    return value.text.value_or("");
  };
  for (size_t i = 0; i < words.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(std::string word, has_script && i == 2
                                                ? FillScript(words[i], variables, command)
                                                : variables.Fill(words[i], as_argument));
    command.arguments.push_back(std::move(word));
  }
  return command;
}

}  // namespace bowshot::run

#include "format/csv/dialect.h"

#include <algorithm>

#include "core/strings.h"
#include "core/text/guess.h"

namespace bowshot::csv {
namespace {

struct Position {
  size_t at = 0;
  bool quoted = false;
};

// Finds a place whose side of the quotes its neighbours give away: a quote between a delimiter
// and a letter opens a field, and one between a letter and a delimiter closes it.
std::optional<Position> FindTellingQuote(std::string_view text, const Dialect& dialect) {
  const auto is_letter = [&](char c) {
    return !dialect.EndsField(c) && !dialect.IsQuote(c) && !dialect.IsEscape(c) && c != ' ';
  };
  if (dialect.quote == 0) return std::nullopt;
  for (size_t at = text.find(dialect.quote, 1); at < text.size() - 1;
       at = text.find(dialect.quote, at + 1)) {
    const char before = text[at - 1];
    const char after = text[at + 1];
    if (dialect.EndsField(before) && is_letter(after)) return Position{at + 1, true};
    if (is_letter(before) && dialect.EndsField(after)) return Position{at + 1, false};
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> GuessRowStart(std::string_view text, const Dialect& dialect) {
  if (text.empty()) return std::nullopt;
  auto [at, quoted] = FindTellingQuote(text, dialect).value_or(Position{});
  bool may_open = false;
  for (; at + 1 < text.size(); ++at) {
    const char c = text[at];
    if (dialect.IsEscape(c)) {
      at += dialect.IsQuote(text[at + 1]) || text[at + 1] == c;
    } else if (dialect.IsQuote(c) && (quoted || may_open)) {
      quoted = !quoted;
      may_open = true;  // The second of two quotes.
      continue;
    } else if (!quoted && (c == '\n' || (c == '\r' && text[at + 1] != '\n'))) {
      return at + 1;
    }
    may_open = c == dialect.delimiter || (may_open && c == ' ' && dialect.skip_spaces);
  }
  return std::nullopt;
}

bool NameNeedsQuotes(std::string_view name) {
  TypeGuess guess;
  guess.Observe(name);
  return name.empty() || !guess.is_text() || Trim(name) != name || name.starts_with("sep=") ||
         name.starts_with("\xef\xbb\xbf") || name.find_first_of("\"\r\n") != name.npos ||
         name.find_first_of(kUsualDelimiters) != name.npos;
}

}  // namespace bowshot::csv

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace bowshot::csv {

inline constexpr size_t kMaxColumns = 32'768;

// The delimiters that a reader tells apart by itself.
inline constexpr std::string_view kUsualDelimiters = ",;\t|";

// How rows and fields are marked. A row ends with LF, CRLF or CR.
struct Dialect {
  bool IsQuote(char c) const { return quote != 0 && c == quote; }
  bool IsEscape(char c) const { return escape != 0 && c == escape; }
  bool EndsField(char c) const { return c == delimiter || c == '\n' || c == '\r'; }

  char delimiter = ',';
  // Special only as the first letter of a field, and then until it comes again alone. 0 for none.
  char quote = '"';
  // Makes a quote, a delimiter or itself an ordinary letter. 0 for none.
  char escape = 0;
  // Spaces at the start of a field are not part of it.
  bool skip_spaces = false;
};

// Returns where a row most likely begins in text that starts anywhere, or nothing if that is past
// its end. Only reading from the top can prove it.
std::optional<size_t> GuessRowStart(std::string_view text, const Dialect& dialect);

// Whether a reader could mistake a column's name, unless it is in quotes.
bool NameNeedsQuotes(std::string_view name);

}  // namespace bowshot::csv

#include "core/text/validate.h"

#include <algorithm>
#include <string>

#include <simdjson.h>

namespace bowshot::text {
namespace {

// Returns the length of the JSON number that `text` begins with, or 0.
size_t NumberLength(std::string_view text) {
  const auto after_digits = [&](size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size());
  };
  const auto has = [&](size_t at, std::string_view any) {
    return at < text.size() && any.find(text[at]) != std::string_view::npos;
  };
  size_t start = has(0, "-") ? 1 : 0;
  size_t end = has(start, "0") ? start + 1 : after_digits(start);
  if (end > start && has(end, ".")) {
    start = end + 1;
    end = after_digits(start);
  }
  if (end > start && has(end, "eE")) {
    start = end + (has(end + 1, "+-") ? 2 : 1);
    end = after_digits(start);
  }
  return end > start ? end : 0;
}

// JSON's numbers have no limit, but simdjson's do. What is no number stays, for it to refuse.
std::string WithSmallNumbers(std::string_view text) {
  std::string small;
  for (bool quoted = false; !text.empty();) {
    const size_t number = quoted ? 0 : NumberLength(text);
    const size_t run =
        quoted ? 0 : std::min(text.find_first_not_of("0123456789+-.eE"), text.size());
    const size_t length =
        run > 0 ? run : std::min<size_t>(text.size(), quoted && text[0] == '\\' ? 2 : 1);
    small += number > 0 && number == run ? "0" : text.substr(0, length);
    if (text[0] == '"') quoted = !quoted;
    text.remove_prefix(length);
  }
  return small;
}

}  // namespace

std::optional<size_t> FindInvalidUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return std::nullopt;
  size_t at = 0;
  while (true) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const size_t length = 1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead >= 0x80 && !simdjson::validate_utf8(text.substr(at, length))) return at;
    at += length;
  }
}

bool IsValidJson(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  if (text.empty() || text.starts_with('\xef')) return false;  // simdjson skips a byte-order mark.
  const simdjson::error_code error = parser.parse(text.data(), text.size()).error();
  if (error != simdjson::NUMBER_ERROR && error != simdjson::BIGINT_ERROR)
    return error == simdjson::SUCCESS;
  return parser.parse(WithSmallNumbers(text)).error() == simdjson::SUCCESS;
}

}  // namespace bowshot::text

#include "core/text/validate.h"

#include <simdjson.h>

namespace bowshot::text {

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
  parser.number_as_string(true);  // Or integers beyond 64 bits would be errors.
  return !text.empty() && !text.starts_with('\xef') &&  // simdjson skips a byte-order mark.
         parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

}  // namespace bowshot::text

#include "format/json/escapes.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include <utf8proc.h>

namespace bowshot::json {
namespace {

constexpr size_t kUnitBytes = 6;

// Reads the UTF-16 unit of an escape such as \u00e9 at the front of the text.
std::optional<int32_t> Unit(std::string_view text) {
  if (text.size() < kUnitBytes || !text.starts_with("\\u")) return std::nullopt;
  uint16_t unit = 0;
  const char* const end = text.data() + kUnitBytes;
  return std::from_chars(&text[2], end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
}

bool IsHigh(int32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }
bool IsLow(int32_t unit) { return unit >= 0xdc00 && unit < 0xe000; }

}  // namespace

Escapes Unescape(std::string_view text, char*& out) {
  constexpr std::string_view kLetters = R"("\/nrtbf)";
  constexpr std::string_view kMeanings = "\"\\/\n\r\t\b\f";
  Escapes escapes = Escapes::kSound;
  while (true) {
    const size_t plain = text.starts_with('\\') ? 0 : std::min(text.find('\\'), text.size());
    out += text.copy(out, plain);
    text.remove_prefix(plain);
    if (text.size() < 2) return text.empty() ? escapes : Escapes::kMalformed;

    if (std::optional<int32_t> code = Unit(text)) {
      text.remove_prefix(kUnitBytes);
      if (const int32_t low = IsHigh(*code) ? Unit(text).value_or(0) : 0; IsLow(low)) {
        code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
        text.remove_prefix(kUnitBytes);
      }
      if (IsHigh(*code) || IsLow(*code)) escapes = Escapes::kHalfSurrogatePair;
      out += utf8proc_encode_char(*code, reinterpret_cast<uint8_t*>(out));
    } else if (const size_t letter = kLetters.find(text[1]); letter != kLetters.npos) {
      *out++ = kMeanings[letter];
      text.remove_prefix(2);
    } else {
      return Escapes::kMalformed;
    }
  }
}

}  // namespace bowshot::json

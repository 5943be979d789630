#include <algorithm>

#include "core/text/parse.h"

namespace bowshot::text {
namespace {

int HexValue(char c) {
  if (IsDigit(c)) return c - '0';
  const int letter = (c | 0x20) - 'a';
  return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

}  // namespace

std::optional<bool> ParseBoolean(std::string_view text) {
  if (text == "1" || text == "0") return text == "1";
  const auto is = [text](std::string_view word) {
    if (text.size() == 1) word = word.substr(0, 1);
    return std::ranges::equal(text, word, [](char c, char lower) { return (c | 0x20) == lower; });
  };
  if (is("true") || is("yes")) return true;
  if (is("false") || is("no")) return false;
  return std::nullopt;
}

std::optional<std::array<char, 16>> ParseUuid(std::string_view text) {
  const bool dashes = text.size() == 36;
  if (!dashes && text.size() != 32) return std::nullopt;
  std::array<char, 16> bytes;
  char* out = bytes.data();
  for (const size_t group : {8, 4, 4, 4, 12}) {
    if (!ParseHex(text.substr(0, group), out)) return std::nullopt;
    out += group / 2;
    text.remove_prefix(group);
    if (!dashes || text.empty()) continue;
    if (text.front() != '-') return std::nullopt;
    text.remove_prefix(1);
  }
  return bytes;
}

bool ParseHex(std::string_view digits, char* out) {
  if (digits.size() % 2 != 0) return false;
  for (size_t i = 0; i < digits.size(); i += 2) {
    const int high = HexValue(digits[i]);
    const int low = HexValue(digits[i + 1]);
    if (high < 0 || low < 0) return false;
    *out++ = static_cast<char>(high * 16 + low);
  }
  return true;
}

}  // namespace bowshot::text

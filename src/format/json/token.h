#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace bowshot {

class TextBuffer;

namespace json {

constexpr bool IsSpace(char c) {
  return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

// JSON has no such numbers. Python writes these words bare, and most others as strings.
constexpr bool IsNotFinite(std::string_view text) {
  return text == "NaN" || text == "Infinity" || text == "-Infinity";
}

// One value or key of a parsed row. Tokens lie in an array in the order of the text: an array is
// followed by its elements, and an object by the key and the value of each member.
struct Token {
  // Bits, so that a set of kinds is one byte.
  enum Kind : uint8_t {
    kNull = 0,
    kBoolean = 1,
    kNumber = 2,
    kString = 4,
    // A string with an escape for half a surrogate pair, which UTF-8 cannot hold.
    kBrokenString = 8,
    kArray = 16,
    kObject = 32,
  };
  static constexpr uint8_t kNested = kArray | kObject;

  // Of a scalar: as it is written, but a string without its quotes and a kString unescaped.
  // ColumnParser::kPadding readable bytes follow. For null, data() is null.
  std::string_view text() const { return {data, size}; }

  // The first token inside an array or an object, and the one after all that belong to this value.
  const Token* first() const { return this + 1; }
  const Token* next() const { return this + 1 + ((kind & kNested) != 0 ? size : 0); }

  const char* data = nullptr;
  uint32_t size = 0;  // Of the text, or how many tokens are inside.
  Kind kind = kNull;
};

using Tokens = std::span<const Token* const>;

// Appends the value as valid JSON without spaces. Numbers stay as they were written.
void Print(const Token& value, TextBuffer& out);

}  // namespace json
}  // namespace bowshot

#pragma once

#include <cstdint>
#include <string_view>

namespace bowshot::sqlite {

// The storage classes, numbered as in sqlite3.h. In a native column, a value is the byte of its
// kind, followed by its text, its bytes or the eight bytes of its number.
enum class Kind : uint8_t { kInteger = 1, kReal, kText, kBlob, kNull };

// One value as SQLite stores it. It does not own its bytes.
struct Value {
  static Value Integer(int64_t number) { return {.kind = Kind::kInteger, .integer = number}; }
  static Value Real(double number) { return {.kind = Kind::kReal, .real = number}; }
  static Value Bytes(Kind kind, std::string_view bytes) {
    // SQLite takes a null pointer for NULL.
    return {.kind = kind,
            .size = static_cast<int32_t>(bytes.size()),
            .data = bytes.empty() ? "" : bytes.data()};
  }

  std::string_view view() const { return {data, static_cast<size_t>(size)}; }

  Kind kind = Kind::kNull;
  int32_t size = 0;
  union {
    int64_t integer = 0;
    double real;
    const char* data;
  };
};

// SQLite would store NULL for it, so it is kept as this text.
inline constexpr std::string_view kNotANumber = "NaN";

}  // namespace bowshot::sqlite

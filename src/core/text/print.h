#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "core/text/calendar.h"

// Single values as text that parse.h reads back exactly. Each function writes at `out`, which has
// room for kMaxPrinted bytes unless it says otherwise, and returns the end of the text. The bytes
// after that end may be overwritten.
namespace bowshot::text {

static_assert(std::endian::native == std::endian::little, "digits are moved in whole words");

inline constexpr size_t kMaxPrinted = 96;

namespace internal {

inline constexpr uint64_t kZeros = 0x3030'3030'3030'3030;

// Returns the eight digits of `value` as bytes 0 to 9, the first digit in the lowest. Each step
// halves all groups of digits at once, dividing by multiplication.
inline uint64_t SpreadDigits(uint32_t value) {
  const uint64_t fours = value / 10'000 | uint64_t{value % 10'000} << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000'007f'0000'007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f'000f'000f'000f;
  return tens | (twos - tens * 10) << 8;
}

inline void Store(uint64_t word, char* out) { std::memcpy(out, &word, sizeof word); }

// Writes the last `width` digits, 1 to 8, of a value below 10^8.
inline char* PrintFixed(uint32_t value, int width, char* out) {
  Store((SpreadDigits(value) | kZeros) >> (64 - 8 * width), out);
  return out + width;
}

char* PrintLongUnsigned(uint64_t value, char* out);
char* PrintLongDecimal(const arrow::Decimal256& unscaled, int scale, char* out);
char* PrintDistantDate(CivilDate date, char* out);

}  // namespace internal

inline char* PrintUInt64(uint64_t value, char* out) {
  if (value >= 100'000'000) return internal::PrintLongUnsigned(value, out);
  const uint64_t digits = internal::SpreadDigits(static_cast<uint32_t>(value));
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  internal::Store((digits | internal::kZeros) >> (8 * zeros), out);
  return out + 8 - zeros;
}

inline char* PrintInt64(int64_t value, char* out) {
  *out = '-';
  const auto bits = static_cast<uint64_t>(value);
  return PrintUInt64(value < 0 ? 0 - bits : bits, out + (value < 0));
}

// Writes exactly `scale` decimals and no exponent. Needs kMaxPrinted + |scale| bytes.
inline char* PrintDecimal(const arrow::Decimal256& unscaled, int scale, char* out) {
  return internal::PrintLongDecimal(unscaled, scale, out);
}

char* PrintDecimal(int64_t unscaled, int scale, char* out);

inline char* PrintDecimal(const arrow::Decimal128& unscaled, int scale, char* out) {
  const auto low = static_cast<int64_t>(unscaled.low_bits());
  if (unscaled.high_bits() != low >> 63) return PrintDecimal(arrow::Decimal256(unscaled), scale, out);
  return PrintDecimal(low, scale, out);
}

// The fewest digits that read back as the same value: 0.1, 5.0, 1e+21, NaN, -Infinity.
char* PrintFloat(double value, char* out);
char* PrintFloat(float value, char* out);

inline char* PrintBoolean(bool value, char* out) {
  std::memcpy(out, value ? "true " : "false", 5);
  return out + 5 - value;
}

// 2024-02-29, 12345-01-01, or -0043-03-15 for 44 BC.
inline char* PrintDate(int64_t days, char* out) {
  const CivilDate date = DateOf(days);
  if (date.year < 0 || date.year > 9999) return internal::PrintDistantDate(date, out);
  const uint64_t digits =
      internal::SpreadDigits(static_cast<uint32_t>(date.year) * 10'000 + date.month * 100 + date.day);
  constexpr uint64_t kLayout = 0x2d30'302d'3030'3030;  // "0000-00-"
  internal::Store((digits & 0xffff'ffff) | (digits >> 32 & 0xffff) << 40 | kLayout, out);
  internal::Store(digits >> 48 | internal::kZeros, out + 8);
  return out + 10;
}

// A time of day or a duration: 08:30:00, -130:15:00.250. Fractions have 3, 6 or 9 digits.
char* PrintClock(int64_t value, arrow::TimeUnit::type unit, char* out);

// The date, `separator` (' ' or 'T') and the time. The caller adds a zone.
char* PrintTimestamp(int64_t value, arrow::TimeUnit::type unit, char separator, char* out);

// ISO 8601 with a sign on each part, as Postgres has it: P1Y2M-3DT4H5M6.500S.
char* PrintInterval(const arrow::MonthDayNanoIntervalType::MonthDayNanos& value, char* out);

// Takes 16 bytes.
char* PrintUuid(std::string_view bytes, char* out);

// Two digits for each byte, and no prefix. Needs just that much room.
char* PrintHex(std::string_view bytes, char* out);

}  // namespace bowshot::text

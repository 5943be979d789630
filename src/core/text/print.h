#pragma once

#include <array>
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

// The four digits of each number, as bytes from 0 to 9, the first in the lowest.
extern const std::array<uint32_t, 10'000> kFourDigits;

// The same for the eight digits of a value below 10^8.
inline uint64_t SpreadDigits(uint32_t value) {
  return kFourDigits[value / 10'000] | uint64_t{kFourDigits[value % 10'000]} << 32;
}

// For each day of four usual years: "-MM-DD" in the low bytes, and its year among them in the top.
inline constexpr uint32_t kDaysInFourYears = 1461;
extern const std::array<uint64_t, kDaysInFourYears> kDaysOfFourYears;

inline void Store(uint64_t word, char* out) { std::memcpy(out, &word, sizeof word); }

// Writes the last `width` digits, 1 to 8, of a value below 10^8.
inline char* PrintFixed(uint32_t value, int width, char* out) {
  Store((SpreadDigits(value) | kZeros) >> (64 - 8 * width), out);
  return out + width;
}

// Writes the sign if there is one, and returns the size of the value.
inline uint64_t TakeSign(int64_t value, char*& out) {
  *out = '-';
  out += value < 0;
  return value < 0 ? 0 - static_cast<uint64_t>(value) : value;
}

char* PrintLongUnsigned(uint64_t value, char* out);
char* PrintLongDecimal(const arrow::Decimal256& unscaled, int scale, char* out);
char* PrintAnyDecimal(uint64_t size, int scale, char* out);
char* PrintAnyDate(int64_t days, char* out);

}  // namespace internal

inline char* PrintUInt64(uint64_t value, char* out) {
  if (value >= 100'000'000) return internal::PrintLongUnsigned(value, out);
  const uint64_t digits = internal::SpreadDigits(static_cast<uint32_t>(value));
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  internal::Store((digits | internal::kZeros) >> (8 * zeros), out);
  return out + 8 - zeros;
}

inline char* PrintInt64(int64_t value, char* out) {
  const uint64_t size = internal::TakeSign(value, out);
  return PrintUInt64(size, out);
}

// Writes exactly `scale` decimals and no exponent. Needs kMaxPrinted + |scale| bytes.
inline char* PrintDecimal(const arrow::Decimal256& unscaled, int scale, char* out) {
  return internal::PrintLongDecimal(unscaled, scale, out);
}

inline char* PrintDecimal(int64_t unscaled, int scale, char* out) {
  const uint64_t size = internal::TakeSign(unscaled, out);
  if (size >= 100'000'000 || scale < 1 || scale > 7)
    return internal::PrintAnyDecimal(size, scale, out);
  const uint64_t digits = internal::SpreadDigits(static_cast<uint32_t>(size));
  const int zeros = std::countr_zero(digits | uint64_t{1} << (56 - 8 * scale)) / 8;
  internal::Store((digits | internal::kZeros) >> (8 * zeros), out);
  out += 8 - zeros - scale;
  internal::Store((digits | internal::kZeros) >> (64 - 8 * scale) << 8 | '.', out);
  return out + 1 + scale;
}

inline char* PrintDecimal(const arrow::Decimal128& unscaled, int scale, char* out) {
  const auto low = static_cast<int64_t>(unscaled.low_bits());
  if (unscaled.high_bits() != low >> 63)
    return PrintDecimal(arrow::Decimal256(unscaled), scale, out);
  return PrintDecimal(low, scale, out);
}

// The fewest digits that read back as the same value: 0.1, 5.0, 1e+21, NaN, -Infinity.
char* PrintFloat(double value, char* out);
char* PrintFloat(float value, char* out);

inline char* PrintBoolean(bool value, char* out) {
  std::memcpy(out, value ? "true " : "false", sizeof "false");
  return out + 5 - value;
}

// 2024-02-29, 12345-01-01, or -0043-03-15 for 44 BC.
inline char* PrintDate(int64_t days, char* out) {
  constexpr int64_t kFirstUsualDay = DaysOf({kFirstUsualYear, 1, 1});
  const auto since = static_cast<uint64_t>(days - kFirstUsualDay);
  if (since >= kUsualYears / 4 * internal::kDaysInFourYears)
    return internal::PrintAnyDate(days, out);
  const uint32_t fours = static_cast<uint32_t>(since) / internal::kDaysInFourYears;
  const uint64_t day = internal::kDaysOfFourYears[since - fours * internal::kDaysInFourYears];
  internal::Store(
      internal::kFourDigits[kFirstUsualYear + 4 * fours + (day >> 56)] | internal::kZeros, out);
  internal::Store(day, out + 4);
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

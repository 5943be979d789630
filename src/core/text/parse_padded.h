#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/text/calendar.h"

// Shortcuts for the commonest forms of values, eight bytes at a time and without a branch on
// their length. The texts are followed by 16 readable bytes. A shortcut that returns false
// leaves the text to parse.h; all that it accepts is guessable.
namespace bowshot::text::padded {

inline constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
inline constexpr uint64_t kZeros = kEachByte * '0';

inline constexpr int64_t kPowers[] = {1,       10,        100,        1'000,      10'000,
                                      100'000, 1'000'000, 10'000'000, 100'000'000};

inline uint64_t Load(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Returns the top bit of each byte that is above 9.
inline uint64_t NonDigits(uint64_t word) {
  return (((word & kEachByte * 0x7f) + kEachByte * 0x76) | word) & kEachByte * 0x80;
}

// Returns the number that eight bytes from 0 to 9 spell, the first in the lowest byte.
inline int64_t JoinDigits(uint64_t digits) {
  const uint64_t twos = (digits * (10 * 0x100 + 1) >> 8) & 0x00ff'00ff'00ff'00ff;
  const uint64_t fours = (twos * (100 * 0x1'0000 + 1) >> 16) & 0x0000'ffff'0000'ffff;
  return static_cast<int64_t>(fours * (10'000 * 0x1'0000'0000 + 1) >> 32);
}

// Counts the digits that a text begins with, up to 16.
inline size_t CountDigits(std::string_view text) {
  size_t count = std::countr_zero(NonDigits(Load(text.data()) ^ kZeros)) / 8;
  if (count == 8) count += std::countr_zero(NonDigits(Load(text.data() + 8) ^ kZeros)) / 8;
  return count < text.size() ? count : text.size();
}

// Reads from 1 to 8 digits.
inline bool ParseDigits(const char* text, size_t count, int64_t& value) {
  const uint64_t digits = (Load(text) ^ kZeros) << (64 - 8 * count);
  value = JoinDigits(digits);
  return NonDigits(digits) == 0;
}

// Reads up to 16 digits without a leading zero.
inline bool ParseWhole(const char* text, size_t count, int64_t& value) {
  if ((text[0] == '0') & (count > 1)) return false;
  if (count - 1 < 8) return ParseDigits(text, count, value);
  int64_t low = 0;
  if (count - 1 >= 16 || !ParseDigits(text, count - 8, value)) return false;
  if (!ParseDigits(text + count - 8, 8, low)) return false;
  value = value * kPowers[8] + low;
  return true;
}

inline bool ParseInteger(std::string_view text, int64_t& value) {
  const bool negative = !text.empty() && text[0] == '-';
  if (!ParseWhole(text.data() + negative, text.size() - negative, value)) return false;
  value = negative ? -value : value;
  return true;
}

// Reads a number below 10^10 with at most `scale` decimals, which is from 0 to 8.
inline bool ParseDecimal(std::string_view text, int scale, int64_t& unscaled) {
  const bool negative = !text.empty() && text[0] == '-';
  const char* digits = text.data() + negative;
  const size_t size = text.size() - negative;
  const size_t whole = CountDigits({digits, size});
  if (whole > 10 || !ParseWhole(digits, whole, unscaled)) return false;
  unscaled *= kPowers[scale];
  if (whole != size) {
    const size_t decimals = size - whole - 1;
    int64_t fraction = 0;
    if (digits[whole] != '.' || decimals - 1 >= static_cast<size_t>(scale)) return false;
    if (!ParseDigits(digits + whole + 1, decimals, fraction)) return false;
    unscaled += fraction * kPowers[scale - decimals];
  }
  unscaled = negative ? -unscaled : unscaled;
  return true;
}

// Reads the ten bytes YYYY-MM-DD.
inline bool ParseDate(const char* text, int64_t& days) {
  const uint64_t head = Load(text) ^ 0x2d30'302d'3030'3030;  // "0000-00-"
  const uint64_t digits = (head & 0xffff'ffff) | (head >> 40 & 0xffff) << 32 |
                          (Load(text + 8) ^ kZeros) << 48;
  if ((NonDigits(digits) | (head & 0xff00'00ff'0000'0000)) != 0) return false;
  const uint64_t twos = digits * 10 + (digits >> 8);
  const CivilDate date{static_cast<int64_t>((twos & 0xff) * 100 + (twos >> 16 & 0xff)),
                       static_cast<unsigned>(twos >> 32 & 0xff),
                       static_cast<unsigned>(twos >> 48 & 0xff)};
  // As in a year without a leap day, which spares a branch on the month.
  if (date.month - 1 >= 12 || date.day - 1 >= DaysInMonth(1, date.month)) return false;
  days = DaysOf(date);
  return true;
}

// Reads YYYY-MM-DD HH:MM:SS with T or a space, and up to six decimals, as microseconds.
inline bool ParseTimestamp(std::string_view text, int64_t& micros) {
  int64_t days = 0;
  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T')) return false;
  const uint64_t clock = Load(text.data() + 11) ^ 0x3030'3a30'303a'3030;  // "00:00:00"
  if ((NonDigits(clock) | (clock & 0x0000'ff00'00ff'0000)) != 0) return false;
  const auto twos = clock * 10 + (clock >> 8);
  const int64_t hours = twos & 0xff;
  const int64_t minutes = twos >> 24 & 0xff;
  const int64_t seconds = twos >> 48 & 0xff;
  if (hours > 23 || minutes > 59 || seconds > 59 || !ParseDate(text.data(), days)) return false;
  micros = (days * kSecondsPerDay + hours * 3600 + minutes * 60 + seconds) * kPowers[6];
  if (text.size() == 19) return true;
  const size_t decimals = text.size() - 20;
  int64_t fraction = 0;
  if (text[19] != '.' || decimals - 1 >= 6) return false;
  if (!ParseDigits(text.data() + 20, decimals, fraction)) return false;
  micros += fraction * kPowers[6 - decimals];
  return true;
}

}  // namespace bowshot::text::padded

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
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): nothing here looks for a terminator.

inline constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
inline constexpr uint64_t kZeros = kEachByte * '0';

inline constexpr int64_t kPowers[] = {1,       10,        100,        1'000,      10'000,
                                      100'000, 1'000'000, 10'000'000, 100'000'000};

inline uint64_t Load(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Sets the top bit of the first byte that is above 9, and perhaps of later ones.
inline uint64_t NonDigits(uint64_t word) {
  return ((word + kEachByte * 0x76) | word) & kEachByte * 0x80;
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

[[gnu::always_inline]] inline bool ParseInteger(std::string_view text, int64_t& value) {
  const size_t size = text.size();
  if (size - 1 < 8 && (text[0] != '0' || size == 1) && ParseDigits(text.data(), size, value))
      [[likely]] {
    return true;
  }
  const bool negative = !text.empty() && text[0] == '-';
  if (!ParseWhole(text.data() + negative, text.size() - negative, value)) return false;
  value = negative ? -value : value;
  return true;
}

// Reads a number without a sign that fits one word and has all of its 1 to 6 decimals. Its point
// is then at a known place from the end, so that one word's arithmetic takes both parts.
class ShortDecimals {
 public:
  explicit ShortDecimals(int scale) {
    if (scale < 1 || scale > 6) return;
    least_size_ = scale + 2;
    further_sizes_ = 9 - least_size_;
    before_point_ = (uint64_t{1} << (56 - 8 * scale)) - 1;
    layout_ = (before_point_ + 1) * ('.' ^ '0');
    excess_ = kEachByte * 0x76 + (before_point_ + 1) * 9;
  }

  bool Parse(std::string_view text, int64_t& unscaled) const {
    const size_t further = text.size() - least_size_;
    if (further >= further_sizes_ || (further != 0) & (text[0] == '0')) return false;
    const uint64_t word = ((Load(text.data()) ^ kZeros) << (64 - 8 * text.size())) ^ layout_;
    unscaled = JoinDigits(word + (word & before_point_) * 255);
    return (((word + excess_) | word) & kEachByte * 0x80) == 0;
  }

 private:
  size_t least_size_ = 0;
  size_t further_sizes_ = 0;
  uint64_t before_point_ = 0;
  uint64_t layout_ = 0;
  uint64_t excess_ = 0;  // Sets the top bit of a digit above 9, and of a point that is not 0.
};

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

// Reads a number with a point, no exponent and up to 19 digits, if it is how its double prints.
bool ParseDouble(std::string_view text, double& value);

// Reads the ten bytes YYYY-MM-DD, for the years of kUsualYears.
inline bool ParseDate(const char* text, int64_t& days) {
  const uint64_t head = Load(text) ^ 0x2d30'302d'3030'3030;  // "0000-00-"
  const uint64_t tail = (Load(text + 8) ^ kZeros) & 0xffff;
  if ((((head + 0x7f76'767f'7676'7676) | head | (tail + 0x7676) | tail) & kEachByte * 0x80) != 0)
    return false;
  const uint64_t twos = head * 10 + (head >> 8);
  const uint64_t year = (twos & 0xff) * 100 + (twos >> 16 & 0xff) - kFirstUsualYear;
  const uint64_t month = (twos >> 40 & 0xff) - 1;
  const uint64_t day = (tail & 0xff) * 10 + (tail >> 8) - 1;
  if (year >= kUsualYears || month >= 12) return false;
  const auto& starts = kUsualMonthStarts;
  days = starts[year * 12 + month] + static_cast<int64_t>(day);
  return day < 31 && days < starts[year * 12 + month + 1];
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

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
}  // namespace bowshot::text::padded

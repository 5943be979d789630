#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "core/text/calendar.h"

// Text as single values. Each function takes the whole text, without spaces around it, and returns
// nothing unless the value is exactly what the text says.
namespace bowshot::text {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The parts of a number in decimal notation, such as -012.50e3.
struct Numeral {
  static std::optional<Numeral> Scan(std::string_view text);

  // Whether only a number would be written so. Codes such as 007, +4930123 and 12E3 are not.
  bool IsPlain() const;
  // The same number without zeros before its first and after its last other digit.
  Numeral Trimmed() const;
  int64_t digits() const { return static_cast<int64_t>(whole.size() + fraction.size()); }
  // The power of ten of the last digit, negated.
  int64_t scale() const { return static_cast<int64_t>(fraction.size()) - exponent; }

  char sign = 0;
  bool has_point = false;
  bool has_exponent = false;
  bool signed_exponent = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

// Any notation will do where nothing is lost: "5.0" is an integer and "1.50" has one decimal.
std::optional<int64_t> ParseInt64(std::string_view text);
std::optional<uint64_t> ParseUInt64(std::string_view text);
std::optional<arrow::Decimal128> ParseDecimal128(std::string_view text, int precision, int scale);
std::optional<arrow::Decimal256> ParseDecimal256(std::string_view text, int precision, int scale);

// These return the nearest float or double, for text that was printed from one. They know NaN,
// inf and Infinity in any case.
template <typename Float>
std::optional<Float> ParseNearestFloat(std::string_view text);

// As above, but only if the result prints back as the same number: 0.1, and not 9007199254740993.
template <typename Float>
std::optional<Float> ParseFloat(std::string_view text);

// true, t, yes, y, 1 and their opposites, in any case.
std::optional<bool> ParseBoolean(std::string_view text);

// Whole seconds, rounded down, and the nanoseconds after them.
struct Seconds {
  // Returns nothing if the unit is too coarse or the count too large.
  std::optional<int64_t> In(arrow::TimeUnit::type unit) const;

  int64_t whole = 0;
  int32_t nanos = 0;
};

struct Timestamp {
  Seconds since_epoch;  // In UTC if the text has a zone.
  bool has_time = false;
  bool has_zone = false;
};

// Returns days since 1970. The year has four digits or more, and may have a sign. Also 20240131.
std::optional<int64_t> ParseDate(std::string_view text);

// HH:MM, HH:MM:SS or HH:MM:SS.fraction, before 24:00.
std::optional<Seconds> ParseTime(std::string_view text);

// A date; then perhaps 'T' or a space and a time; then perhaps Z, UTC, +HH, +HHMM or +HH:MM[:SS].
std::optional<Timestamp> ParseTimestamp(std::string_view text);

// [-]H:MM:SS[.fraction] with any number of hours, or an interval without months.
std::optional<Seconds> ParseDuration(std::string_view text);

// ISO 8601 (P1Y2M3DT4H5M6.5S), or as Postgres prints by default (1 year 2 mons 3 days 04:05:06.5).
std::optional<arrow::MonthDayNanoIntervalType::MonthDayNanos> ParseInterval(std::string_view text);

// 32 hexadecimal digits, with all four dashes or none.
std::optional<std::array<char, 16>> ParseUuid(std::string_view text);

// Decodes pairs of hexadecimal digits into `out`, which has room for half as many bytes.
bool ParseHex(std::string_view digits, char* out);

}  // namespace bowshot::text

#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "core/text/guess.h"
#include "core/text/parse.h"
#include "core/text/parse_padded.h"

// How ColumnParser reads each type of a fixed width. Read() decides; Shortcut(), where there is
// one, gets to the same value sooner for padded text of the usual form.
namespace bowshot::text {
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): nothing here looks for a terminator.

template <typename Value, typename Wide>
std::optional<Value> Narrowed(const std::optional<Wide>& value) {
  if (!value || !std::in_range<Value>(*value)) return std::nullopt;
  return static_cast<Value>(*value);
}

struct BooleanReader {
  using Value = uint8_t;

  bool Shortcut(std::string_view text, Value& value) const {
    constexpr uint64_t kWords[] = {0x65'75'72'74, 0x65'73'6c'61'66};  // "true" and "false".
    const size_t is_false = text.size() - 4;
    if (is_false > 1) return false;
    value = is_false ^ 1;
    return ((padded::Load(text.data()) | padded::kEachByte * 0x20) ^ kWords[is_false])
               << (32 - 8 * is_false) ==
           0;
  }

  std::optional<Value> Read(std::string_view text) const {
    if (guessable && !LooksLikeBoolean(text)) return std::nullopt;
    return ParseBoolean(text);
  }

  bool guessable;
};

template <typename Integer>
struct IntegerReader {
  using Value = Integer;

  bool Shortcut(std::string_view text, Value& value) const {
    int64_t wide = 0;
    if (!padded::ParseInteger(text, wide)) return false;
    value = static_cast<Value>(wide);
    return std::in_range<Value>(wide);
  }

  std::optional<Value> Read(std::string_view text) const {
    if (guessable && (!LooksLikeNumber(text) || text.find_first_of(".eE") != text.npos)) {
      return std::nullopt;
    }
    if constexpr (std::is_same_v<Value, uint64_t>) return ParseUInt64(text);
    return Narrowed<Value>(ParseInt64(text));
  }

  bool guessable;
};

template <typename Float>
struct FloatReader {
  using Value = Float;

  bool Shortcut(std::string_view text, Value& value) const {
    if constexpr (std::is_same_v<Float, double>) return padded::ParseDouble(text, value);
    return false;
  }

  std::optional<Value> Read(std::string_view text) const {
    if (guessable && !LooksLikeNumber(text)) return std::nullopt;
    return ParseFloat<Float>(text);
  }

  bool guessable;
};

template <typename Decimal>
struct DecimalReader {
  using Value = Decimal;

  DecimalReader(bool guessable, int precision, int scale)
      : guessable(guessable),
        precision(precision),
        scale(scale),
        short_decimals(precision >= 7 ? scale : 0) {
    for (int i = 0; i < precision && i < 18; ++i) limit *= 10;
  }

  bool Shortcut(std::string_view text, Value& value) const {
    int64_t unscaled = 0;
    if (short_decimals.Parse(text, unscaled)) [[likely]] {
      value = Decimal(unscaled);
      return true;
    }
    if (scale < 0 || scale > 8 || !padded::ParseDecimal(text, scale, unscaled)) return false;
    value = Decimal(unscaled);
    return unscaled < limit && unscaled > -limit;
  }

  std::optional<Value> Read(std::string_view text) const {
    if (guessable && !LooksLikeNumber(text)) return std::nullopt;
    if constexpr (std::is_same_v<Decimal, arrow::Decimal128>) {
      return ParseDecimal128(text, precision, scale);
    } else {
      return ParseDecimal256(text, precision, scale);
    }
  }

  bool guessable;
  int precision;
  int scale;
  padded::ShortDecimals short_decimals;
  int64_t limit = 1;
};

struct DateReader {
  using Value = int32_t;

  bool Shortcut(std::string_view text, Value& value) const {
    int64_t days = 0;
    if (text.size() != 10 || !padded::ParseDate(text.data(), days)) return false;
    value = static_cast<Value>(days);
    return true;
  }

  std::optional<Value> Read(std::string_view text) const {
    const std::optional<Timestamp> parsed = ParseTimestamp(text);
    if (!parsed || parsed->has_zone) return std::nullopt;
    if (guessable && (parsed->has_time || !LooksLikeDate(text))) return std::nullopt;
    const auto [seconds, nanos] = parsed->since_epoch;
    if (nanos != 0 || seconds % kSecondsPerDay != 0) return std::nullopt;
    return Narrowed<Value>(std::optional(seconds / kSecondsPerDay));
  }

  bool guessable;
};

template <typename Integer>
struct TimeReader {
  using Value = Integer;

  std::optional<Value> Read(std::string_view text) const {
    const std::optional<Seconds> time = ParseTime(text);
    if (!time || (guessable && !LooksLikeTime(text))) return std::nullopt;
    return Narrowed<Value>(time->In(unit));
  }

  bool guessable;
  arrow::TimeUnit::type unit;
};

struct TimestampReader {
  using Value = int64_t;

  bool Shortcut(std::string_view text, Value& value) const {
    if (zoned) {
      const size_t utc = text.ends_with('Z') ? 1 : text.ends_with("+00:00") ? 6 : 3;
      if (utc == 3 && !text.ends_with("+00")) return false;
      text.remove_suffix(utc);
    }
    return unit == arrow::TimeUnit::MICRO && padded::ParseTimestamp(text, value);
  }

  std::optional<Value> Read(std::string_view text) const {
    const std::optional<Timestamp> parsed = ParseTimestamp(text);
    if (!parsed || (parsed->has_zone && !zoned)) return std::nullopt;
    if (guessable && (parsed->has_zone != zoned || !LooksLikeDate(text))) return std::nullopt;
    return parsed->since_epoch.In(unit);
  }

  bool guessable;
  arrow::TimeUnit::type unit;
  bool zoned;
};

struct DurationReader {
  using Value = int64_t;

  std::optional<Value> Read(std::string_view text) const {
    const std::optional<Seconds> duration = ParseDuration(text);
    return duration ? duration->In(unit) : std::nullopt;
  }

  arrow::TimeUnit::type unit;
};

struct IntervalReader {
  using Value = arrow::MonthDayNanoIntervalType::MonthDayNanos;

  std::optional<Value> Read(std::string_view text) const { return ParseInterval(text); }
};

struct MonthsReader {
  using Value = int32_t;

  std::optional<Value> Read(std::string_view text) const {
    const auto interval = ParseInterval(text);
    if (!interval || interval->days != 0 || interval->nanoseconds != 0) return std::nullopt;
    return interval->months;
  }
};

struct DayTimeReader {
  using Value = arrow::DayTimeIntervalType::DayMilliseconds;

  std::optional<Value> Read(std::string_view text) const {
    const auto interval = ParseInterval(text);
    if (!interval || interval->months != 0) return std::nullopt;
    const auto [millis, rest] = std::div(interval->nanoseconds, int64_t{1'000'000});
    if (rest != 0 || !std::in_range<int32_t>(millis)) return std::nullopt;
    return Value(interval->days, static_cast<int32_t>(millis));
  }
};

struct UuidReader {
  using Value = std::array<char, 16>;

  std::optional<Value> Read(std::string_view text) const { return ParseUuid(text); }
};

struct NullReader {
  using Value = uint8_t;

  std::optional<Value> Read(std::string_view /*text*/) const { return std::nullopt; }
};

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
}  // namespace bowshot::text

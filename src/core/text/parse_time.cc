#include <limits>

#include "core/text/cursor.h"
#include "core/text/parse.h"

namespace bowshot::text {
namespace {

template <typename Integer>
bool Fits(__int128_t value) {
  return value >= std::numeric_limits<Integer>::min() &&
         value <= std::numeric_limits<Integer>::max();
}

bool TakeSixtieths(Cursor& in, int64_t& number) {
  return in.TakeNumber(2, 2, number) && number < 60;
}

// Takes the fraction of a second if there is one. Only zeros may follow the ninth digit.
bool TakeFraction(Cursor& in, int64_t& nanos) {
  nanos = 0;
  if (!in.Take('.')) return true;
  const size_t before = in.rest().size();
  if (!in.TakeNumber(1, 9, nanos)) return false;
  for (size_t digits = before - in.rest().size(); digits < 9; ++digits) nanos *= 10;
  in.TakeWhile([](char c) { return c == '0'; });
  return true;
}

bool TakeDate(Cursor& in, int64_t& days) {
  const bool negative = in.TakeMinus();
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  Cursor compact = in;
  if (!negative && compact.TakeNumber(8, 8, day) && compact.done()) {
    in = compact;
    year = day / 10'000;
    month = day / 100 % 100;
    day %= 100;
  } else if (!in.TakeNumber(4, 12, year) || !in.Take('-') || !in.TakeNumber(2, 2, month) ||
             !in.Take('-') || !in.TakeNumber(2, 2, day)) {
    return false;
  }
  if (negative) year = -year;
  if (month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month)) return false;
  days = DaysOf({year, static_cast<unsigned>(month), static_cast<unsigned>(day)});
  return true;
}

// Takes what follows the hours: ":MM[:SS[.fraction]]".
bool TakeWithinHour(Cursor& in, Seconds& time) {
  int64_t minutes = 0;
  int64_t seconds = 0;
  int64_t nanos = 0;
  if (!in.Take(':') || !TakeSixtieths(in, minutes)) return false;
  if (in.Take(':') && (!TakeSixtieths(in, seconds) || !TakeFraction(in, nanos))) return false;
  time = {minutes * 60 + seconds, static_cast<int32_t>(nanos)};
  return true;
}

bool TakeTime(Cursor& in, Seconds& time) {
  int64_t hours = 0;
  if (!in.TakeNumber(1, 2, hours) || hours > 23 || !TakeWithinHour(in, time)) return false;
  time.whole += hours * 3600;
  return true;
}

bool TakeZone(Cursor& in, int64_t& offset) {
  in.Take(' ');
  if (in.Take('Z') || in.Take('z') || in.Take("UTC") || in.Take("GMT")) return true;
  const bool negative = in.Take('-');
  int64_t hours = 0;
  int64_t minutes = 0;
  int64_t seconds = 0;
  if ((!negative && !in.Take('+')) || !in.TakeNumber(2, 2, hours) || hours > 23) return false;
  if ((in.Take(':') || !in.done()) && !TakeSixtieths(in, minutes)) return false;
  if (in.Take(':') && !TakeSixtieths(in, seconds)) return false;
  offset = (negative ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  return true;
}

// An interval, or a part of one, in numbers so wide that adding up cannot overflow.
struct Span {
  void Add(const Span& unit, __int128_t count) {
    months += unit.months * count;
    days += unit.days * count;
    nanos += unit.nanos * count;
  }

  __int128_t months = 0;
  __int128_t days = 0;
  __int128_t nanos = 0;
};

struct Unit {
  std::string_view name;
  Span span;
};

constexpr Span kSecond{.nanos = kNanosPerSecond};
constexpr Span kHour{.nanos = 3600 * kNanosPerSecond};
constexpr Unit kIsoDateUnits[] = {{"Y", {12}}, {"M", {1}}, {"W", {0, 7}}, {"D", {0, 1}}};
constexpr Unit kIsoTimeUnits[] = {{"H", kHour}, {"M", {.nanos = 60 * kNanosPerSecond}}};
constexpr Unit kWordUnits[] = {{" year", {12}}, {" month", {1}}, {" mon", {1}}, {" day", {0, 1}}};

// Takes a number and the unit's name, if both are there.
bool TakePart(Cursor& in, const Unit& unit, Span& sum) {
  Cursor ahead = in;
  const bool negative = ahead.TakeMinus();
  int64_t count = 0;
  if (!ahead.TakeNumber(1, 18, count) || !ahead.Take(unit.name)) return false;
  sum.Add(unit.span, negative ? -count : count);
  in = ahead;
  return true;
}

bool TakeIsoSpan(Cursor& in, Span& sum) {
  if (in.done()) return false;
  for (const Unit& unit : kIsoDateUnits) TakePart(in, unit, sum);
  if (!in.Take('T')) return true;
  if (in.done()) return false;
  for (const Unit& unit : kIsoTimeUnits) TakePart(in, unit, sum);
  if (in.done()) return true;
  const int sign = in.TakeMinus() ? -1 : 1;
  int64_t seconds = 0;
  int64_t nanos = 0;
  if (!in.TakeNumber(1, 18, seconds) || !TakeFraction(in, nanos)) return false;
  sum.Add(kSecond, sign * seconds);
  sum.nanos += sign * nanos;
  return in.Take('S');
}

bool TakeSpokenSpan(Cursor& in, Span& sum) {
  for (const Unit& unit : kWordUnits) {
    if (!TakePart(in, unit, sum)) continue;
    in.Take('s');
    if (!in.Take(' ')) return true;
  }
  const int sign = in.TakeMinus() ? -1 : 1;
  int64_t hours = 0;
  Seconds rest;
  if (!in.TakeNumber(1, 18, hours) || !TakeWithinHour(in, rest)) return false;
  sum.Add(kHour, sign * hours);
  sum.nanos += sign * (rest.whole * kNanosPerSecond + rest.nanos);
  return true;
}

std::optional<Span> ParseSpan(std::string_view text) {
  Cursor in(text);
  Span sum;
  const bool negated = in.Take("-P");
  const bool taken = negated || in.Take('P') ? TakeIsoSpan(in, sum) : TakeSpokenSpan(in, sum);
  if (!taken || !in.done()) return std::nullopt;
  return negated ? Span{-sum.months, -sum.days, -sum.nanos} : sum;
}

}  // namespace

constinit const std::array<int32_t, 12 * kUsualYears + 1> kUsualMonthStarts = [] {
  std::array<int32_t, 12 * kUsualYears + 1> starts{};
  for (unsigned i = 0; i < starts.size(); ++i) {
    starts[i] = static_cast<int32_t>(DaysOf({kFirstUsualYear + i / 12, i % 12 + 1, 1}));
  }
  return starts;
}();

std::optional<int64_t> Seconds::In(arrow::TimeUnit::type unit) const {
  const int64_t units = UnitsPerSecond(unit);
  const int64_t fraction = nanos * units;
  const __int128_t count = static_cast<__int128_t>(whole) * units + fraction / kNanosPerSecond;
  if (fraction % kNanosPerSecond != 0 || !Fits<int64_t>(count)) return std::nullopt;
  return static_cast<int64_t>(count);
}

std::optional<int64_t> ParseDate(std::string_view text) {
  Cursor in(text);
  int64_t days = 0;
  if (!TakeDate(in, days) || !in.done()) return std::nullopt;
  return days;
}

std::optional<Seconds> ParseTime(std::string_view text) {
  Cursor in(text);
  Seconds time;
  if (!TakeTime(in, time) || !in.done()) return std::nullopt;
  return time;
}

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  Cursor in(text);
  int64_t days = 0;
  if (!TakeDate(in, days)) return std::nullopt;
  Seconds time;
  const bool has_time = in.Take('T') || in.Take(' ') || in.Take('t');
  if (has_time && !TakeTime(in, time)) return std::nullopt;
  int64_t offset = 0;
  const bool has_zone = has_time && !in.done();
  if (has_zone && !TakeZone(in, offset)) return std::nullopt;
  const __int128_t whole = static_cast<__int128_t>(days) * kSecondsPerDay + time.whole - offset;
  if (!in.done() || !Fits<int64_t>(whole)) return std::nullopt;
  return Timestamp{{static_cast<int64_t>(whole), time.nanos}, has_time, has_zone};
}

std::optional<Seconds> ParseDuration(std::string_view text) {
  const std::optional<Span> span = ParseSpan(text);
  if (!span || span->months != 0) return std::nullopt;
  const auto nanos = static_cast<int32_t>(span->nanos % kNanosPerSecond);
  const __int128_t whole =
      span->days * kSecondsPerDay + span->nanos / kNanosPerSecond - (nanos < 0);
  if (!Fits<int64_t>(whole)) return std::nullopt;
  return Seconds{static_cast<int64_t>(whole),
                 static_cast<int32_t>(nanos < 0 ? nanos + kNanosPerSecond : nanos)};
}

std::optional<arrow::MonthDayNanoIntervalType::MonthDayNanos> ParseInterval(std::string_view text) {
  const std::optional<Span> span = ParseSpan(text);
  if (!span || !Fits<int32_t>(span->months) || !Fits<int32_t>(span->days) ||
      !Fits<int64_t>(span->nanos)) {
    return std::nullopt;
  }
  return {{static_cast<int32_t>(span->months), static_cast<int32_t>(span->days),
           static_cast<int64_t>(span->nanos)}};
}

}  // namespace bowshot::text

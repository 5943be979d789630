#pragma once

#include <array>
#include <cstdint>

#include <arrow/type_fwd.h>

// The proleptic Gregorian calendar, with a year 0, over all that an Arrow timestamp can hold.
// std::chrono's ends at the year 32767.
namespace bowshot::text {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

constexpr int64_t UnitsPerSecond(arrow::TimeUnit::type unit) {
  constexpr int64_t kUnits[] = {1, 1'000, 1'000'000, kNanosPerSecond};
  return kUnits[unit];
}

struct CivilDate {
  int64_t year;
  unsigned month;
  unsigned day;
};

// Both conversions count from a 1 March so long ago that nothing is negative. Years that begin
// in March have their leap day last.
inline constexpr int64_t kDaysPerEra = 146'097;  // 400 years.
inline constexpr int64_t kErasBeforeYearZero = int64_t{1} << 32;
inline constexpr int64_t kDaysBeforeEpoch = kErasBeforeYearZero * kDaysPerEra + 719'468;

constexpr unsigned DaysInMonth(int64_t year, unsigned month) {
  constexpr uint8_t kDays[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return kDays[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

// Returns days since 1970-01-01.
constexpr int64_t DaysOf(CivilDate date) {
  const unsigned early = date.month < 3;
  const uint64_t year = date.year + kErasBeforeYearZero * 400 - early;
  const unsigned month = date.month + 12 * early - 3;
  const uint64_t centuries = year / 100;
  const uint64_t days = year * 365 + year / 4 - centuries + centuries / 4;
  return static_cast<int64_t>(days + (153 * month + 2) / 5 + date.day - 1) - kDaysBeforeEpoch;
}

constexpr CivilDate DateOf(int64_t days) {
  const uint64_t quarters = static_cast<uint64_t>(days + kDaysBeforeEpoch) * 4 + 3;
  const uint64_t centuries = quarters / kDaysPerEra;
  const unsigned in_century = static_cast<unsigned>(quarters % kDaysPerEra) | 3;
  const unsigned day_of_year = in_century % 1461 / 4;
  const unsigned month = (5 * day_of_year + 2) / 153;
  const unsigned early = month >= 10;
  const auto years = static_cast<int64_t>(centuries * 100 + in_century / 1461 + early);
  return {years - kErasBeforeYearZero * 400, month + 3 - 12 * early,
          day_of_year - (153 * month + 2) / 5 + 1};
}

// Tables spare the arithmetic for the years that most dates have. Every fourth of them leaps.
inline constexpr int kFirstUsualYear = 1901;
inline constexpr int kUsualYears = 196;

// The first day of each of their months, and of the next.
extern const std::array<int32_t, 12 * kUsualYears + 1> kUsualMonthStarts;

}  // namespace bowshot::text

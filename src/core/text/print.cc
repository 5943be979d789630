#include "core/text/print.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "core/text/parse_padded.h"

namespace bowshot::text {

using internal::PrintFixed;
using internal::SpreadDigits;
using internal::Store;
using internal::TakeSign;

namespace {

char* Put(std::string_view text, char* out) { return std::copy(text.begin(), text.end(), out); }

char* PlacePoint(std::string_view digits, int scale, char* out) {
  if (scale <= 0) return std::fill_n(Put(digits, out), digits == "0" ? 0 : -scale, '0');
  const int whole = static_cast<int>(digits.size()) - scale;
  if (whole <= 0) return Put(digits, std::fill_n(Put("0.", out), -whole, '0'));
  return Put(digits.substr(whole), Put(".", Put(digits.substr(0, whole), out)));
}

template <typename Float>
char* PrintShortest(Float value, Float whole_limit, char* out) {
  if (std::isnan(value)) return Put("NaN", out);
  if (std::isinf(value)) return Put(value < 0 ? "-Infinity" : "Infinity", out);
  // From `whole_limit` on, the fixed form would spell out digits that carry no information.
  const Float size = std::abs(value);
  if (size >= whole_limit || (size < Float{1e-4} && size != 0)) {
    return std::to_chars(out, out + kMaxPrinted, value, std::chars_format::scientific).ptr;
  }
  char* end = std::to_chars(out, out + kMaxPrinted, value, std::chars_format::fixed).ptr;
  return value == static_cast<Float>(static_cast<int64_t>(value)) ? Put(".0", end) : end;
}

char* PrintFraction(uint32_t nanos, char* out) {
  if (nanos == 0) return out;
  *out++ = '.';
  PrintFixed(nanos / 1000, 6, out);
  if (nanos % 1000 != 0) return PrintFixed(nanos % 1000, 3, out + 6);
  return out + (nanos % 1'000'000 == 0 ? 3 : 6);
}

char* PrintSeconds(uint64_t seconds, uint32_t nanos, char* out) {
  const uint64_t hours = seconds / 3600;
  if (hours >= 100) out = PrintUInt64(hours / 100, out);
  const auto rest = static_cast<uint32_t>(seconds % 3600);
  const uint64_t digits = SpreadDigits(hours % 100 * 10'000 + rest / 60 * 100 + rest % 60);
  constexpr uint64_t kLayout = 0x3030'3a30'303a'3030;  // "00:00:00"
  Store((digits >> 16 & 0xffff) | (digits >> 32 & 0xffff) << 24 | digits >> 48 << 48 | kLayout,
        out);
  return PrintFraction(nanos, out + 8);
}

char* PrintPart(int64_t amount, char letter, char* out) {
  if (amount == 0) return out;
  out = PrintInt64(amount, out);
  *out = letter;
  return out + 1;
}

}  // namespace

constinit const std::array<uint32_t, 10'000> internal::kFourDigits = [] {
  std::array<uint32_t, 10'000> table{};
  for (uint32_t i = 0; i < table.size(); ++i) {
    table[i] = i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
  }
  return table;
}();

constinit const std::array<uint64_t, internal::kDaysInFourYears> internal::kDaysOfFourYears = [] {
  std::array<uint64_t, kDaysInFourYears> table{};
  const auto part = [](uint64_t n) { return '-' | ('0' + n / 10) << 8 | ('0' + n % 10) << 16; };
  for (uint32_t i = 0; i < table.size(); ++i) {
    const CivilDate date = DateOf(DaysOf({kFirstUsualYear, 1, 1}) + i);
    table[i] = part(date.month) | part(date.day) << 24 |
               static_cast<uint64_t>(date.year - kFirstUsualYear) << 56;
  }
  return table;
}();

char* internal::PrintLongUnsigned(uint64_t value, char* out) {
  return PrintFixed(value % 100'000'000, 8, PrintUInt64(value / 100'000'000, out));
}

char* internal::PrintLongDecimal(const arrow::Decimal256& unscaled, int scale, char* out) {
  const std::string digits = unscaled.ToIntegerString();
  const bool negative = digits.front() == '-';
  *out = '-';
  return PlacePoint(std::string_view(digits).substr(negative), scale, out + negative);
}

char* internal::PrintAnyDate(int64_t days, char* out) {
  const CivilDate date = DateOf(days);
  const uint64_t year = TakeSign(date.year, out);
  out = year > 9999 ? PrintUInt64(year, out) : PrintFixed(year, 4, out);
  return PrintFixed(date.day, 2, Put("-", PrintFixed(date.month, 2, Put("-", out))));
}

char* internal::PrintAnyDecimal(uint64_t size, int scale, char* out) {
  if (scale >= 1 && scale <= 8) {
    const auto unit = static_cast<uint64_t>(padded::kPowers[scale]);
    return PrintFixed(size % unit, scale, Put(".", PrintUInt64(size / unit, out)));
  }
  char digits[kMaxPrinted];
  return PlacePoint({digits, PrintUInt64(size, digits)}, scale, out);
}

char* PrintFloat(double value, char* out) { return PrintShortest(value, 0x1p53, out); }
char* PrintFloat(float value, char* out) { return PrintShortest(value, 0x1p24F, out); }

char* PrintClock(int64_t value, arrow::TimeUnit::type unit, char* out) {
  const uint64_t size = TakeSign(value, out);
  const uint64_t units = UnitsPerSecond(unit);
  return PrintSeconds(size / units, size % units * (kNanosPerSecond / units), out);
}

char* PrintTimestamp(int64_t value, arrow::TimeUnit::type unit, char separator, char* out) {
  // With the unit as a constant, the divisions become multiplications.
  const auto print = [&]<int64_t kUnits>() {
    constexpr int64_t kUnitsPerDay = kUnits * kSecondsPerDay;
    const int64_t rest = value % kUnitsPerDay;
    const uint64_t time = rest < 0 ? rest + kUnitsPerDay : rest;
    out = PrintDate(value / kUnitsPerDay - (rest < 0), out);
    *out = separator;
    return PrintSeconds(time / kUnits, time % kUnits * (kNanosPerSecond / kUnits), out + 1);
  };
  if (unit == arrow::TimeUnit::MICRO) return print.operator()<1'000'000>();
  if (unit == arrow::TimeUnit::NANO) return print.operator()<kNanosPerSecond>();
  return unit == arrow::TimeUnit::MILLI ? print.operator()<1'000>() : print.operator()<1>();
}

char* PrintInterval(const arrow::MonthDayNanoIntervalType::MonthDayNanos& value, char* out) {
  if (value.months == 0 && value.days == 0 && value.nanoseconds == 0) return Put("PT0S", out);
  out = PrintPart(value.months / 12, 'Y', Put("P", out));
  out = PrintPart(value.days, 'D', PrintPart(value.months % 12, 'M', out));
  if (value.nanoseconds == 0) return out;

  constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
  const int64_t minutes = value.nanoseconds / kNanosPerMinute;
  out = PrintPart(minutes % 60, 'M', PrintPart(minutes / 60, 'H', Put("T", out)));
  const uint64_t rest = TakeSign(value.nanoseconds % kNanosPerMinute, out);
  if (rest == 0) return out;
  return Put("S", PrintFraction(rest % kNanosPerSecond, PrintUInt64(rest / kNanosPerSecond, out)));
}

char* PrintUuid(std::string_view bytes, char* out) {
  for (const size_t group : {4, 2, 2, 2}) {
    out = Put("-", PrintHex(bytes.substr(0, group), out));
    bytes.remove_prefix(group);
  }
  return PrintHex(bytes, out);
}

char* PrintHex(std::string_view bytes, char* out) {
  static constexpr auto kPairs = [] {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {kDigits[i >> 4], kDigits[i & 15]};
    return pairs;
  }();
  for (const unsigned char byte : bytes) {
    std::memcpy(out, &kPairs[byte], 2);
    out += 2;
  }
  return out;
}

}  // namespace bowshot::text

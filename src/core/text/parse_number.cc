#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include <fast_float/fast_float.h>

#include "core/text/parse.h"
#include "core/text/parse_padded.h"

namespace bowshot::text {
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): nothing here looks for a terminator.
namespace {

constexpr int kWordDigits = 18;

constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kWordDigits + 1> powers{1};
  for (int i = 1; i <= kWordDigits; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

char TakeEither(std::string_view& text, char a, char b) {
  if (text.empty() || (text.front() != a && text.front() != b)) return 0;
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

int64_t WordOf(std::string_view digits) {
  int64_t word = 0;
  for (const char digit : digits) word = word * 10 + (digit - '0');
  return word;
}

// Returns the number times 10^scale, if that is whole and has at most `precision` digits.
template <typename Integer>
std::optional<Integer> Unscaled(std::string_view text, int precision, int scale) {
  const std::optional<Numeral> scanned = Numeral::Scan(text);
  if (!scanned) return std::nullopt;
  const Numeral number = scanned->Trimmed();
  if (number.digits() == 0) return Integer(0);
  int64_t zeros = scale - number.scale();
  if (zeros < 0 || number.digits() + zeros > precision) return std::nullopt;

  Integer value(0);
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (size_t at = 0; at < digits.size(); at += kWordDigits) {
      const std::string_view word = digits.substr(at, kWordDigits);
      value *= Integer(kPowersOfTen[word.size()]);
      value += Integer(WordOf(word));
    }
  }
  for (; zeros > 0; zeros -= kWordDigits) {
    value *= Integer(kPowersOfTen[std::min<int64_t>(zeros, kWordDigits)]);
  }
  return number.sign == '-' ? Integer(-value) : value;
}

template <typename Integer>
std::optional<Integer> ParseWhole(std::string_view text) {
  Integer plain;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), plain);
  if (error == std::errc() && end == text.data() + text.size()) return plain;

  using Limits = std::numeric_limits<Integer>;
  const auto value = Unscaled<__int128_t>(text, Limits::digits10 + 1, 0);
  if (!value || *value < Limits::min() || *value > Limits::max()) return std::nullopt;
  return static_cast<Integer>(*value);
}

// Both are trimmed.
bool SameSize(const Numeral& a, const Numeral& b) {
  if (a.digits() != b.digits() || a.scale() != b.scale()) return false;
  const auto digit = [](const Numeral& number, size_t i) {
    return i < number.whole.size() ? number.whole[i] : number.fraction[i - number.whole.size()];
  };
  for (int64_t i = 0; i < a.digits(); ++i) {
    if (digit(a, i) != digit(b, i)) return false;
  }
  return true;
}

// Whether digits / 10^decimals, which parsed as `value`, surely is its shortest form: no number
// with one digit less parses as it too, and none with as many is nearer.
bool IsShortestForm(uint64_t digits, size_t decimals, double value) {
  static constexpr auto kPowersOfFive = [] {
    std::array<uint64_t, 20> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 5;
    return powers;
  }();
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t mantissa = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const int shift = 1075 - static_cast<int>((bits >> 52) + decimals);
  if (shift < 1 || shift > 63) return false;
  // In units in which all of these are whole: the last digit, and the step to the next double.
  const __int128_t digit = __int128_t{1} << shift;
  const __int128_t step = kPowersOfFive[decimals];
  const __int128_t above = digits * digit - mantissa * step;
  const __int128_t to_lower = digits % 10 * digit - above;
  return 2 * above < digit && -2 * above < digit && 2 * to_lower > step &&
         2 * (10 * digit - to_lower) > step;
}

}  // namespace

bool padded::ParseDouble(std::string_view text, double& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative);
  const size_t whole = CountDigits(text);
  int64_t part = 0;
  if (whole + 1 >= text.size() || text[whole] != '.' || !ParseWhole(text.data(), whole, part))
    return false;
  const size_t decimals = text.size() - whole - 1;
  if ((part == 0 ? 0 : whole) + decimals > 19) return false;
  uint64_t digits = part;
  for (size_t at = whole + 1; at < text.size(); at += 8) {
    const size_t count = std::min<size_t>(text.size() - at, 8);
    if (!ParseDigits(text.data() + at, count, part)) return false;
    digits = digits * kPowers[count] + part;
  }
  const double size = fast_float::integer_times_pow10(digits, -static_cast<int>(decimals));
  value = negative ? -size : size;
  return digits < 1'000'000'000'000'000 || IsShortestForm(digits, decimals, size);
}

std::optional<Numeral> Numeral::Scan(std::string_view text) {
  Numeral number;
  number.sign = TakeEither(text, '-', '+');
  number.whole = TakeDigits(text);
  number.has_point = TakeEither(text, '.', '.') != 0;
  number.fraction = TakeDigits(text);
  if (number.digits() == 0) return std::nullopt;
  number.has_exponent = TakeEither(text, 'e', 'E') != 0;
  if (number.has_exponent) {
    const char sign = TakeEither(text, '-', '+');
    const std::string_view digits = TakeDigits(text);
    if (digits.empty() || digits.size() > 9) return std::nullopt;
    number.signed_exponent = sign != 0;
    number.exponent = sign == '-' ? -WordOf(digits) : WordOf(digits);
  }
  if (!text.empty()) return std::nullopt;
  return number;
}

bool Numeral::IsPlain() const {
  if (whole.size() > 1 && whole.front() == '0') return false;
  if (has_point) return !fraction.empty();
  return sign != '+' && has_exponent == signed_exponent;
}

Numeral Numeral::Trimmed() const {
  Numeral number = *this;
  while (number.fraction.ends_with('0')) number.fraction.remove_suffix(1);
  while (number.whole.starts_with('0')) number.whole.remove_prefix(1);
  for (; number.fraction.empty() && number.whole.ends_with('0'); ++number.exponent) {
    number.whole.remove_suffix(1);
  }
  for (; number.whole.empty() && number.fraction.starts_with('0'); --number.exponent) {
    number.fraction.remove_prefix(1);
  }
  return number;
}

std::optional<int64_t> ParseInt64(std::string_view text) { return ParseWhole<int64_t>(text); }
std::optional<uint64_t> ParseUInt64(std::string_view text) { return ParseWhole<uint64_t>(text); }

std::optional<arrow::Decimal128> ParseDecimal128(std::string_view text, int precision, int scale) {
  const auto value = Unscaled<__int128_t>(text, precision, scale);
  if (!value) return std::nullopt;
  return arrow::Decimal128(static_cast<int64_t>(*value >> 64), static_cast<uint64_t>(*value));
}

std::optional<arrow::Decimal256> ParseDecimal256(std::string_view text, int precision, int scale) {
  return Unscaled<arrow::Decimal256>(text, precision, scale);
}

template <typename Float>
std::optional<Float> ParseNearestFloat(std::string_view text) {
  constexpr auto kFormat =
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus;
  Float value;
  const char* last = text.data() + text.size();
  const auto [end, error] = fast_float::from_chars(text.data(), last, value, kFormat);
  // The parenthesis ends C's "nan(payload)".
  if (error != std::errc() || end != last || text.back() == ')') return std::nullopt;
  return value;
}

template <typename Float>
std::optional<Float> ParseFloat(std::string_view text) {
  const std::optional<Float> value = ParseNearestFloat<Float>(text);
  if (!value || !std::isfinite(*value) || *value == 0) return value;
  // So few digits always survive, but for the smallest numbers.
  constexpr int kSafeDigits = std::numeric_limits<Float>::digits10;
  if (text.size() <= kSafeDigits && std::isnormal(*value)) return value;

  const std::optional<Numeral> scanned = Numeral::Scan(text);
  if (!scanned) return std::nullopt;
  const Numeral given = scanned->Trimmed();
  if (given.digits() <= kSafeDigits && std::isnormal(*value)) return value;
  char printed[32];
  char* end = std::to_chars(printed, std::end(printed), *value, std::chars_format::scientific).ptr;
  return SameSize(given, Numeral::Scan({printed, end})->Trimmed()) ? value : std::nullopt;
}

template std::optional<float> ParseNearestFloat(std::string_view);
template std::optional<double> ParseNearestFloat(std::string_view);
template std::optional<float> ParseFloat(std::string_view);
template std::optional<double> ParseFloat(std::string_view);

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
}  // namespace bowshot::text

#include "core/text/guess.h"

#include <algorithm>

#include <arrow/type.h>

#include "core/text/parse.h"
#include "core/text/parse_padded.h"

namespace bowshot {
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): nothing here looks for a terminator.
namespace {

constexpr int kSafeDigits = 15;  // So many always fit a double and an int64.

// Other mixtures of cases are more likely words, such as the name Nan.
bool IsNotFinite(std::string_view text) {
  if (text == "NaN" || text == "nan") return true;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text == "Infinity" || text == "inf" || text == "Inf";
}

}  // namespace

bool text::LooksLikeBoolean(std::string_view text) {
  return text.size() >= 4 && ParseBoolean(text).has_value();
}

bool text::LooksLikeNumber(std::string_view text) {
  const std::optional<Numeral> number = Numeral::Scan(text);
  return number ? number->IsPlain() : IsNotFinite(text);
}

bool text::LooksLikeDate(std::string_view text) { return text[4] == '-'; }

bool text::LooksLikeTime(std::string_view text) { return text.size() >= 7; }

void TypeGuess::Observe(std::string_view text) {
  if (is_text()) return;
  if (const auto number = text::Numeral::Scan(text)) {
    return number->IsPlain() ? Add(*number, text) : ObserveText();
  }
  if (text::LooksLikeBoolean(text)) return ObserveBoolean();
  if (IsNotFinite(text)) return ObserveNumber(text);
  ObserveString(text);
}

void TypeGuess::ObservePadded(std::span<const std::string_view> texts) {
  for (const std::string_view text : texts) {
    if (text.data() == nullptr) continue;
    if (kinds_ == kNumber ? AddShortNumber(text) : kinds_ == kLocal && AddUsualMoment(text))
      continue;
    Observe(text);
    if (is_text()) return;
  }
}

inline bool TypeGuess::AddShortNumber(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const size_t whole = text::padded::CountDigits(text);
  const size_t scale = whole == text.size() ? 0 : text.size() - whole - 1;
  int64_t value = 0;
  if (text.size() > kSafeDigits || !text::padded::ParseWhole(text.data(), whole, value))
    return false;
  if (whole != text.size()) {
    if (text[whole] != '.' || scale - 1 >= 8) return false;
    if (!text::padded::ParseDigits(text.data() + whole + 1, scale, value)) return false;
    traits_ |= kNotInt64;
  }
  traits_ |= kFinite;
  whole_digits_ = std::max<int64_t>(whole_digits_, text[0] == '0' ? 0 : whole);
  least_scale_ = std::min<int64_t>(least_scale_, scale);
  scale_ = std::max<int64_t>(scale_, scale);
  return true;
}

inline bool TypeGuess::AddUsualMoment(std::string_view text) {
  int64_t value = 0;  // The usual years all fit nanoseconds.
  if (text.size() == 10) return text::padded::ParseDate(text.data(), value);
  if (!text::padded::ParseTimestamp(text, value)) return false;
  traits_ |= kTimeOfDay;
  return true;
}

void TypeGuess::ObserveString(std::string_view text) {
  if (is_text()) return;
  if (const auto moment = text::ParseTimestamp(text); moment && text::LooksLikeDate(text)) {
    kinds_ |= moment->has_zone ? kZoned : kLocal;
    if (moment->has_time) traits_ |= kTimeOfDay;
    if (moment->since_epoch.nanos % 1000 != 0) traits_ |= kNanos;
    if (!moment->since_epoch.In(arrow::TimeUnit::NANO)) traits_ |= kBeyondNanos;
  } else if (const auto time = text::ParseTime(text); time && text::LooksLikeTime(text)) {
    kinds_ |= kTime;
    if (time->nanos % 1000 != 0) traits_ |= kNanos;
  } else {
    ObserveText();
  }
}

void TypeGuess::ObserveNumber(std::string_view text) {
  if (const auto number = text::Numeral::Scan(text)) return Add(*number, text);
  if (!IsNotFinite(text)) return ObserveText();
  kinds_ |= kNumber;
  traits_ |= kNotFinite;
}

void TypeGuess::Add(const text::Numeral& number, std::string_view text) {
  kinds_ |= kNumber;
  traits_ |= kFinite;
  const text::Numeral trimmed = number.Trimmed();
  const int64_t scale = std::max<int64_t>(number.scale(), 0);
  least_scale_ = std::min(least_scale_, scale);
  scale_ = std::max(scale_, scale);
  if (trimmed.digits() > 0) {
    whole_digits_ = std::max(whole_digits_, trimmed.digits() - trimmed.scale());
  }
  if (number.has_exponent) traits_ |= kExponent;
  if (number.has_exponent || number.has_point) traits_ |= kNotInt64;
  if (number.digits() <= kSafeDigits && !number.has_exponent) return;

  if (scale > 0 && trimmed.digits() > kSafeDigits) traits_ |= kManyDigits;
  if (!Has(kNotInt64) && !text::ParseInt64(text)) traits_ |= kNotInt64;
  if (!Has(kNotDouble) && !text::ParseFloat<double>(text)) traits_ |= kNotDouble;
}

void TypeGuess::Merge(const TypeGuess& other) {
  kinds_ |= other.kinds_;
  traits_ |= other.traits_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  least_scale_ = std::min(least_scale_, other.least_scale_);
  scale_ = std::max(scale_, other.scale_);
}

bool TypeGuess::is_text() const { return kinds_ == kText || (kinds_ & (kinds_ - 1)) != 0; }

std::shared_ptr<arrow::DataType> TypeGuess::type() const {
  if (empty()) return arrow::null();
  if (is_text()) return arrow::utf8();
  if (kinds_ == kBoolean) return arrow::boolean();
  if (kinds_ == kNumber) return NumberType();
  const auto unit = Has(kNanos) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  if (kinds_ == kTime) return arrow::time64(unit);
  if (!Has(kTimeOfDay)) return arrow::date32();
  if (Has(kNanos) && Has(kBeyondNanos)) return arrow::utf8();
  return arrow::timestamp(unit, kinds_ == kZoned ? "UTC" : "");
}

std::shared_ptr<arrow::DataType> TypeGuess::NumberType() const {
  if (Has(kNotFinite)) return Has(kFinite) && !Has(kNotDouble) ? arrow::float64() : arrow::utf8();
  if (!Has(kNotInt64)) return arrow::int64();
  const int64_t digits = whole_digits_ + scale_;
  const bool printed_doubles = Has(kExponent) || (Has(kManyDigits) && least_scale_ != scale_);
  if (!Has(kNotDouble) && (printed_doubles || digits > 76)) return arrow::float64();
  if (digits > 76) return arrow::utf8();
  const auto scale = static_cast<int32_t>(scale_);
  if (digits > 38) return arrow::decimal256(76, scale);
  return arrow::decimal128(digits > 18 ? 38 : 18, scale);
}

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
}  // namespace bowshot

#include "connector/postgres/codec/numeric.h"

#include <algorithm>
#include <span>

#include <arrow/type.h>

#include "core/types.h"

namespace bowshot::postgres {
namespace {

static_assert(std::endian::native == std::endian::little, "decimals are read as 64-bit limbs");

using Uint128 = unsigned __int128;

// An unsigned integer, least significant limb first, with room for 76 digits and three more.
class Magnitude {
 public:
  Magnitude() = default;

  // Takes the absolute value of an Arrow decimal.
  Magnitude(const char* decimal, int width) {
    const bool negative = IsNegative(decimal, width);
    limbs_.fill(negative ? ~uint64_t{0} : 0);
    std::memcpy(limbs_.data(), decimal, width);
    if (negative) Negate();
  }

  static bool IsNegative(const char* decimal, int width) {
    return (decimal[width - 1] & 0x80) != 0;
  }

  bool IsZero() const { return limbs_ == Limbs{}; }

  void MultiplyAdd(uint64_t factor, uint64_t carry) {
    for (uint64_t& limb : limbs_) {
      const Uint128 product = Uint128{limb} * factor + carry;
      limb = static_cast<uint64_t>(product);
      carry = static_cast<uint64_t>(product >> 64);
    }
  }

  // Returns the remainder.
  uint64_t Divide(uint64_t divisor) {
    uint64_t remainder = 0;
    for (auto limb = limbs_.rbegin(); limb != limbs_.rend(); ++limb) {
      if (remainder == 0 && *limb == 0) continue;
      const Uint128 dividend = Uint128{remainder} << 64 | *limb;
      *limb = static_cast<uint64_t>(dividend / divisor);
      remainder = static_cast<uint64_t>(dividend) - *limb * divisor;
    }
    return remainder;
  }

  void Negate() {
    for (uint64_t& limb : limbs_) limb = ~limb;
    MultiplyAdd(1, 1);
  }

  void CopyTo(char* decimal, int width) const { std::memcpy(decimal, limbs_.data(), width); }

 private:
  using Limbs = std::array<uint64_t, 5>;
  Limbs limbs_{};
};

// Returns the four digits in base 10,000 of a number below 10^16, the last in the lowest bits.
uint64_t FourDigits(uint64_t number) {
  const auto high = static_cast<uint32_t>(number / 100'000'000);
  const auto low = static_cast<uint32_t>(number % 100'000'000);
  return uint64_t{high / 10'000 << 16 | high % 10'000} << 32 | (low / 10'000 << 16 | low % 10'000);
}

// Writes `words`, each of FourDigits() and the most significant first, of which `fraction` digits
// follow the point. The first word is 0 only if it is the only one.
[[gnu::always_inline]] inline char* WriteDigits(std::span<const uint64_t> words, int fraction,
                                                bool negative, int scale, char* out) {
  const int leading = std::countl_zero(words.front()) / 16;
  const int size = 4 * static_cast<int>(words.size()) - leading;
  int trailing = std::countr_zero(words.back()) / 16;
  for (size_t i = words.size() - 1; i > 0 && words[i] == 0; --i) {
    trailing += std::countr_zero(words[i - 1]) / 16;
  }
  trailing = std::min(trailing, size);

  out = Store<int16_t>(size - trailing, out);
  out = Store<int16_t>(size == 0 ? 0 : size - 1 - fraction, out);
  out = Store<uint16_t>(negative ? Numeric::kNegative : Numeric::kPositive, out);
  out = Store<int16_t>(std::max(scale, 0), out);
  out = Store(words.front() << 8 * leading << 8 * leading, out) - 2 * leading;
  for (const uint64_t word : words.subspan(1)) out = Store(word, out);
  return out - 2 * trailing;
}

[[gnu::noinline]] char* WriteLargeNumeric(const char* decimal, int width, int scale, int padding,
                                          char* out) {
  Magnitude magnitude(decimal, width);
  magnitude.MultiplyAdd(kPowersOfTen[padding], 0);
  std::array<uint64_t, 6> words;
  size_t first = words.size();
  do {
    words[--first] = FourDigits(magnitude.Divide(kPowersOfTen[16]));
  } while (!magnitude.IsZero());
  return WriteDigits(std::span(words).subspan(first), (scale + padding) / 4,
                     Magnitude::IsNegative(decimal, width), scale, out);
}

}  // namespace

int Numeric::IntegerDigits() const {
  if (size() == 0) return 0;
  const int first = digit(0);
  return 4 * weight() + 1 + (first >= 10) + (first >= 100) + (first >= 1000);
}

std::string Numeric::ToString() const {
  if (sign() == kInfinity) return "Infinity";
  if (sign() == kMinusInfinity) return "-Infinity";
  if (!is_finite()) return "NaN";

  std::string text = sign() == kNegative ? "-" : "";
  for (int power = std::max(IntegerDigits(), 1) - 1; power >= -display_scale(); --power) {
    if (power == -1) text += '.';
    const int index = weight() - (power >> 2);
    const int group = index >= 0 && index < size() ? digit(index) : 0;
    text += static_cast<char>('0' + group / kPowersOfTen[power & 3] % 10);
  }
  return text;
}

bool ToDecimal(Numeric number, NumericBounds bounds, int width, char* out) {
  if (!number.is_finite()) return false;
  Magnitude magnitude;
  if (number.size() > 0) {
    int shift = 4 * (number.weight() + 1 - number.size()) + bounds.scale;
    if (shift < -3 || number.IntegerDigits() > bounds.precision - bounds.scale) return false;
    for (int i = 0; i < number.size(); ++i) magnitude.MultiplyAdd(10'000, number.digit(i));
    if (shift < 0 && magnitude.Divide(kPowersOfTen[-shift]) != 0) return false;
    for (; shift > 0; shift -= 19) magnitude.MultiplyAdd(kPowersOfTen[std::min(shift, 19)], 0);
    if (number.sign() == Numeric::kNegative) magnitude.Negate();
  }
  magnitude.CopyTo(out, width);
  return true;
}

char* WriteNumeric(const char* decimal, int width, int scale, char* out) {
  // Zeros are added until the point falls between two digits.
  const int padding = -scale & 3;
  constexpr int64_t kSmall = 10'000'000'000'000;
  __int128 low;
  std::memcpy(&low, decimal, sizeof low);
  if (width > 16 || low <= -kSmall || low >= kSmall) {
    return WriteLargeNumeric(decimal, width, scale, padding, out);
  }
  const uint64_t word = FourDigits(std::abs(static_cast<int64_t>(low)) * kPowersOfTen[padding]);
  return WriteDigits({&word, 1}, (scale + padding) / 4, low < 0, scale, out);
}

bool NumericExtent::Add(const Type& type, std::string_view value) {
  if (value.data() == nullptr) return true;
  if (!type.members.empty()) return AddMembers(type, Cursor::Over(value));
  if (type.kind != Type::Kind::kNumeric || (type.modifier >= 0 && !HasOpenNumeric(type))) {
    return true;
  }
  if (!Numeric::IsWellFormed(value)) return false;
  const Numeric number(value);
  finite_ = finite_ && number.is_finite();
  integer_digits_ = std::max(integer_digits_, number.IntegerDigits());
  scale_ = std::max(scale_, number.display_scale());
  return true;
}

bool NumericExtent::AddMembers(const Type& type, Cursor cursor) {
  int32_t count;
  int32_t unused;
  std::string_view value;
  if (!cursor.TakeInt32(count)) return false;
  if (type.kind == Type::Kind::kComposite) {
    return std::ranges::all_of(type.members, [&](const Type::Member& field) {
      return cursor.TakeInt32(unused) && cursor.Take(value) && Add(field.type, value);
    });
  }
  // Flags and the element's OID, then a length and a lower bound for each dimension.
  for (int64_t i = 0; i < 2 + 2 * int64_t{count}; ++i) {
    if (!cursor.TakeInt32(unused)) return false;
  }
  while (cursor.left() > 0) {
    if (!cursor.Take(value) || !Add(type.element(), value)) return false;
  }
  return true;
}

void NumericExtent::Add(const NumericExtent& other) {
  finite_ = finite_ && other.finite_;
  integer_digits_ = std::max(integer_digits_, other.integer_digits_);
  scale_ = std::max(scale_, other.scale_);
}

std::shared_ptr<arrow::DataType> NumericExtent::FittingType() const {
  // The full precision leaves room for larger numbers, in this run and in later ones.
  for (const int precision : {38, 76}) {
    if (finite_ && integer_digits_ + scale_ <= precision) return DecimalType(precision, scale_);
  }
  return arrow::utf8();
}

}  // namespace bowshot::postgres

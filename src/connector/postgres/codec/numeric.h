#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "connector/postgres/codec/type.h"
#include "connector/postgres/codec/wire.h"

namespace bowshot::postgres {

// A numeric on the wire: four 16-bit words, then digits in base 10,000, the most significant
// first. The server sends no zero digit at either end.
class Numeric {
 public:
  static constexpr uint16_t kPositive = 0;
  static constexpr uint16_t kNegative = 0x4000;
  static constexpr uint16_t kInfinity = 0xd000;
  static constexpr uint16_t kMinusInfinity = 0xf000;

  static bool IsWellFormed(std::string_view bytes) {
    return bytes.size() >= 8 && bytes.size() == 8 + 2 * static_cast<size_t>(Numeric(bytes).size());
  }

  explicit Numeric(const char* bytes) : bytes_(bytes) {}
  explicit Numeric(std::string_view bytes) : Numeric(&bytes.front()) {}

  int size() const { return Load<uint16_t>(bytes_); }
  int weight() const { return Load<int16_t>(bytes_ + 2); }  // The first digit's power of 10,000.
  uint16_t sign() const { return Load<uint16_t>(bytes_ + 4); }
  int display_scale() const { return Load<uint16_t>(bytes_ + 6); }
  uint16_t digit(int index) const { return Load<uint16_t>(bytes_ + 8 + 2 * index); }

  // Reads at most four digits as one integer, without a branch. May read into the slack.
  uint64_t SmallInteger() const {
    const int unused = 32 - 8 * size();
    const uint64_t digits = Load<uint64_t>(bytes_ + 8) >> unused >> unused;
    constexpr uint64_t kEven = 0x0000'ffff'0000'ffff;
    const uint64_t pairs = (digits >> 16 & kEven) * 10'000 + (digits & kEven);
    return (pairs >> 32) * 100'000'000 + (pairs & 0xffff'ffff);
  }

  bool is_finite() const { return (sign() & ~kNegative) == 0; }
  // The number of decimal digits before the point. For 0.001 it is -2.
  int IntegerDigits() const;
  // As the server prints it.
  std::string ToString() const;

 private:
  const char* bytes_;
};

inline constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Writes the number as an Arrow decimal of `width` bytes. False if that would change it.
bool ToDecimal(Numeric number, NumericBounds bounds, int width, char* out);

// ToDecimal() for the usual case, in which the result has at most 18 digits. False means only
// that the case is another.
inline bool ToSmallDecimal(Numeric number, NumericBounds bounds, int64_t& out) {
  const int size = number.size();
  // The digits, read as one integer, lack this many decimal places.
  const int shift = 4 * (number.weight() + 1 - size) + bounds.scale;
  if (size > 4 || !number.is_finite() || shift < -3 || shift > 18) return false;

  const uint64_t value = number.SmallInteger();
  // Multiplying by the inverse of 5^n modulo 2^64, and rotating by n, divides a multiple of 10^n
  // by 10^n. It makes any other number larger than 2^64 / 10^n, and so than it was.
  static constexpr uint64_t kInverse = 0xcccc'cccc'cccc'cccd;
  static constexpr uint64_t kInverses[] = {1, kInverse, kInverse * kInverse,
                                           kInverse * kInverse * kInverse};
  const int dropped = shift < 0 ? -shift : 0;
  const uint64_t quotient = std::rotr(value * kInverses[dropped], dropped);
  uint64_t scaled;
  if (quotient > value ||
      __builtin_mul_overflow(quotient, kPowersOfTen[shift + dropped], &scaled) ||
      scaled >= kPowersOfTen[bounds.precision < 18 ? bounds.precision : 18]) {
    return false;
  }
  out = static_cast<int64_t>(number.sign() == Numeric::kNegative ? -scaled : scaled);
  return true;
}

// The most that WriteNumeric() touches for a decimal of `width` bytes.
constexpr int MaxNumericBytes(int width) { return 8 + (width == 16 ? 2 * 12 : 2 * 24); }

// Writes an Arrow decimal of `width` bytes as a numeric, and returns the position after it.
char* WriteNumeric(const char* decimal, int width, int scale, char* out);

// How much room the numerics of one column need.
class NumericExtent {
 public:
  // Takes in each numeric without a DeclaredDecimal() that the value holds, at any depth.
  // False if the value is malformed.
  bool Add(const Type& type, std::string_view value);
  void Add(const NumericExtent& other);

  // Returns a decimal of 38 digits, or else of 76, or else text.
  std::shared_ptr<arrow::DataType> FittingType() const;

 private:
  bool AddMembers(const Type& type, Cursor cursor);

  int integer_digits_ = 0;
  int scale_ = 0;
  bool finite_ = true;
};

}  // namespace bowshot::postgres

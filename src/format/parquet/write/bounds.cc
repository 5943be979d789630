#include "format/parquet/write/bounds.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include <parquet/statistics.h>

namespace bowshot::parquet_format {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Returns a number of any width in the top bits.
uint64_t TopAligned(std::string_view number) {
  uint64_t bits = 0;
  std::memcpy(&bits, number.data(), number.size());
  return bits << (64 - number.size() * 8);
}

uint64_t Rank(Order order, std::string_view number) {
  const uint64_t bits = TopAligned(number);
  if (order == Order::kUnsigned) return bits;
  return order == Order::kFloat && bits >= kSignBit ? ~bits : bits ^ kSignBit;
}

bool IsNan(std::string_view number) {
  const int exponent_bits = number.size() == 2 ? 5 : number.size() == 4 ? 8 : 11;
  return TopAligned(number) << 1 > ~uint64_t{0} << (64 - exponent_bits);
}

// Readers disagree on where NaN sorts, so values with one get no bounds. A bound of zero must
// admit both zeros.
bool MendFloats(Bounds& bounds) {
  if (IsNan(bounds.min) || IsNan(bounds.max)) return false;
  if (TopAligned(bounds.min) == 0) bounds.min.back() = '\x80';
  if (TopAligned(bounds.max) == kSignBit) bounds.max.back() = '\0';
  return true;
}

bool ContinuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

// Cuts a string that is longer than `limit`, but never within a character of text.
void Shorten(Order order, size_t limit, std::string& value) {
  while (order == Order::kText && limit > 0 && ContinuesCharacter(value[limit])) --limit;
  value.resize(limit);
}

// Makes a prefix greater than every string that begins with it, and keeps text valid. Returns
// false if every byte is at its highest.
bool Raise(Order order, std::string& prefix) {
  while (!prefix.empty()) {
    const auto last = static_cast<uint8_t>(prefix.back());
    if (order == Order::kText ? last != 0x7F && last < 0xBF : last != 0xFF) {
      prefix.back() = static_cast<char>(last + 1);
      return true;
    }
    Shorten(order, prefix.size() - 1, prefix);
  }
  return false;
}

}  // namespace

bool Less(Order order, std::string_view a, std::string_view b) {
  if (order == Order::kBytes || order == Order::kText) return a < b;
  if (order != Order::kDecimal) return Rank(order, a) < Rank(order, b);
  return a[0] != b[0] ? static_cast<int8_t>(a[0]) < static_cast<int8_t>(b[0]) : a < b;
}

void Include(Order order, const Bounds& part, std::optional<Bounds>& whole) {
  if (!whole) whole = part;
  if (Less(order, part.min, whole->min)) whole->min = part.min;
  if (Less(order, whole->max, part.max)) whole->max = part.max;
}

void SetBounds(Order order, Bounds bounds, size_t limit, parquet::EncodedStatistics& statistics) {
  if (order == Order::kFloat && !MendFloats(bounds)) return;
  const bool min_exact = bounds.min.size() <= limit;
  const bool max_exact = bounds.max.size() <= limit;
  if (!min_exact) Shorten(order, limit, bounds.min);
  if (!max_exact) {
    Shorten(order, limit, bounds.max);
    if (!Raise(order, bounds.max)) return;
  }
  // This repeats the bounds in the fields that old readers know, which compare as signed numbers.
  statistics.set_is_signed(order == Order::kSigned ||
                           (order == Order::kFloat && bounds.min.size() > 2));
  statistics.set_min(std::move(bounds.min)).set_max(std::move(bounds.max));
  statistics.is_min_value_exact = min_exact;
  statistics.is_max_value_exact = max_exact;
}

}  // namespace bowshot::parquet_format

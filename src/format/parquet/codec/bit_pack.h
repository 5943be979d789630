#pragma once

#include <cstdint>

#include "format/parquet/codec/memory.h"

// Parquet's bit-packing: groups of eight values, `width` bytes a group, lowest bit first.
namespace bowshot::parquet_format {

// Every value must fit in `width` bits. Returns the end of the output, and may overwrite the
// eight bytes after it.
uint8_t* Pack(const uint8_t* values, int64_t groups, int width, uint8_t* out);
uint8_t* Pack(const uint32_t* values, int64_t groups, int width, uint8_t* out);
uint8_t* Pack(const uint64_t* values, int64_t groups, int width, uint8_t* out);

// Reads nothing outside `in`. Bits missing at its end count as zeros.
void Unpack(ByteSpan in, int64_t groups, int width, uint32_t* out);
void Unpack(ByteSpan in, int64_t groups, int width, uint64_t* out);

// Packs any number of values, and fills the last group with zeros.
template <typename T>
uint8_t* PackValues(const T* values, int64_t count, int width, uint8_t* out) {
  out = Pack(values, count / 8, width, out);
  if (count % 8 == 0) return out;
  T last[8] = {};
  std::copy_n(values + count / 8 * 8, count % 8, last);
  return Pack(last, 1, width, out);
}

inline constexpr int kLongestVarint = 10;

inline uint8_t* PutVarint(uint64_t value, uint8_t* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

// These remove what they return from the front of `in`.
inline ByteSpan TakeBytes(ByteSpan& in, uint64_t count) {
  if (count > in.size()) ThrowDamaged("a page ends before its values do");
  const ByteSpan taken = in.first(count);
  in = in.subspan(count);
  return taken;
}

inline uint64_t TakeVarint(ByteSpan& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = TakeBytes(in, 1)[0];
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  ThrowDamaged("a number in a page has too many bytes");
}

}  // namespace bowshot::parquet_format

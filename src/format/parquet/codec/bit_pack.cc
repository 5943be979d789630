#include "format/parquet/codec/bit_pack.h"

#include <array>
#include <utility>

namespace bowshot::parquet_format {
namespace {

// Both loops are inlined once for each width up to 32, where every shift becomes a constant, and
// once for all wider values.
template <typename T>
[[gnu::always_inline]] inline void PackGroups(const T* __restrict values, int64_t groups, int width,
                                              uint8_t* __restrict out) {
  for (; groups > 0; --groups, values += 8, out += width) {
    uint64_t word = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int shift = i * width % 64;
      word |= uint64_t{values[i]} << shift;
      if (shift + width >= 64) {
        Store(out + i * width / 64 * 8, word);
        word = shift == 0 ? 0 : uint64_t{values[i]} >> (64 - shift);
      }
    }
    if (width % 8 != 0) Store(out + width / 8 * 8, word);
  }
}

// The bytes after a group that UnpackGroups() may read.
constexpr int kOverread = 9;

template <typename T>
[[gnu::always_inline]] inline void UnpackGroups(const uint8_t* __restrict in, int64_t groups,
                                                int width, T* __restrict out) {
  const uint64_t mask = width == 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
  for (; groups > 0; --groups, in += width, out += 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const uint8_t* first = in + i * width / 8;
      const int shift = i * width % 8;
      uint64_t word = Load<uint64_t>(first) >> shift;
      if (shift + width > 64) word |= uint64_t{first[8]} << (64 - shift);
      out[i] = static_cast<T>(word & mask);
    }
  }
}

template <typename T, int kWidth>
void PackFixed(const T* values, int64_t groups, uint8_t* out) {
  PackGroups(values, groups, kWidth, out);
}

template <int kWidth>
void UnpackFixed(const uint8_t* in, int64_t groups, uint32_t* out) {
  UnpackGroups(in, groups, kWidth, out);
}

template <typename T, int... kWidths>
constexpr auto Packers(std::integer_sequence<int, kWidths...> /*widths*/) {
  return std::array{&PackFixed<T, kWidths>...};
}

template <int... kWidths>
constexpr auto Unpackers(std::integer_sequence<int, kWidths...> /*widths*/) {
  return std::array{&UnpackFixed<kWidths>...};
}

template <typename T>
uint8_t* PackNarrow(const T* values, int64_t groups, int width, uint8_t* out) {
  static constexpr auto kPackers = Packers<T>(std::make_integer_sequence<int, sizeof(T) * 8 + 1>());
  kPackers[width](values, groups, out);
  return out + groups * width;
}

// Has `unpack` read the groups near the end of the input from a padded copy.
template <typename T, typename Unpacker>
void UnpackWithin(ByteSpan in, int64_t groups, int width, T* out, const Unpacker& unpack) {
  if (width == 0) {
    std::fill_n(out, groups * 8, 0);
    return;
  }
  const int64_t size = std::ssize(in);
  const int64_t safe =
      groups * width + kOverread <= size ? groups : std::max<int64_t>(size - kOverread, 0) / width;
  unpack(in.data(), safe, out);
  for (int64_t group = safe; group < groups; ++group) {
    uint8_t padded[64 + kOverread] = {};
    const int64_t start = std::min(group * width, size);
    std::copy_n(in.data() + start, std::min<int64_t>(width, size - start), padded);
    unpack(padded, 1, out + group * 8);
  }
}

}  // namespace

uint8_t* Pack(const uint8_t* values, int64_t groups, int width, uint8_t* out) {
  if (width != 1) return PackNarrow(values, groups, width, out);
  // The product gathers the lowest bit of each byte in its top byte.
  for (int64_t i = 0; i < groups; ++i) {
    out[i] = (Load<uint64_t>(values + i * 8) * 0x0102040810204080) >> 56;
  }
  return out + groups;
}

uint8_t* Pack(const uint32_t* values, int64_t groups, int width, uint8_t* out) {
  return PackNarrow(values, groups, width, out);
}

uint8_t* Pack(const uint64_t* values, int64_t groups, int width, uint8_t* out) {
  PackGroups(values, groups, width, out);
  return out + groups * width;
}

void Unpack(ByteSpan in, int64_t groups, int width, uint32_t* out) {
  static constexpr auto kUnpackers = Unpackers(std::make_integer_sequence<int, 33>());
  UnpackWithin(in, groups, width, out, kUnpackers[width]);
}

void Unpack(ByteSpan in, int64_t groups, int width, uint64_t* out) {
  UnpackWithin(in, groups, width, out, [width](const uint8_t* from, int64_t count, uint64_t* to) {
    UnpackGroups(from, count, width, to);
  });
}

}  // namespace bowshot::parquet_format

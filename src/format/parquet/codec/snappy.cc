#include "format/parquet/codec/snappy.h"

#include <array>

#include "format/parquet/codec/bit_pack.h"

namespace bowshot::parquet_format {
namespace {

constexpr uint64_t kLongestCopy = 64;
constexpr uint64_t kLongestShortLiteral = 60;
constexpr int64_t kBlock = 32;
static_assert(2 * kBlock <= kPadding);

// What the first byte of an element says.
struct Tag {
  uint32_t offset_mask;  // For the bytes that follow.
  uint16_t offset_base;
  uint8_t length;
  bool long_literal;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    const auto length = static_cast<uint8_t>(byte / 4 + 1);
    const Tag by_kind[] = {{0, 0, length, length > kLongestShortLiteral},
                           {0xFF, static_cast<uint16_t>(byte / 32 * 256),
                            static_cast<uint8_t>(byte / 4 % 8 + 4), false},
                           {0xFFFF, 0, length, false},
                           {0xFFFFFFFF, 0, length, false}};
    tags[byte] = by_kind[byte % 4];
  }
  return tags;
}();

[[noreturn]] void ThrowInvalid() { ThrowDamaged("a page is not valid Snappy data"); }

uint64_t TakeNumber(ByteSpan& in, size_t bytes) {
  uint64_t number = 0;
  std::memcpy(&number, TakeBytes(in, bytes).data(), bytes);
  return number;
}

// The two blocks may overlap.
void MoveBlock(const uint8_t* from, uint8_t* to) {
  const auto first = Load<__uint128_t>(from);
  const auto second = Load<__uint128_t>(from + kBlock / 2);
  Store(to, first);
  Store(to + kBlock / 2, second);
}

// Decodes any one element, and returns the new end of the output.
uint8_t* DecodeElement(ByteSpan& in, const uint8_t* start, uint8_t* out, const uint8_t* end) {
  const uint8_t byte = TakeBytes(in, 1)[0];
  const Tag tag = kTags[byte];
  const uint64_t length =
      tag.long_literal ? TakeNumber(in, tag.length - kLongestShortLiteral) + 1 : tag.length;
  if (std::cmp_greater(length, end - out)) ThrowInvalid();
  if (byte % 4 == 0) return std::ranges::copy(TakeBytes(in, length), out).out;
  const uint64_t offset = TakeNumber(in, std::popcount(tag.offset_mask) / 8) + tag.offset_base;
  if (offset == 0 || std::cmp_greater(offset, out - start)) ThrowInvalid();
  // A copy may repeat what it has itself written, so what can be copied at once keeps doubling.
  const uint8_t* from = out - offset;
  for (const uint8_t* last = out + length; out < last;) {
    out = std::copy_n(from, std::min(last - out, out - from), out);
  }
  return out;
}

// Decodes elements without a branch on their kind, up to one that is rare or near either end.
uint8_t* DecodeCommonElements(ByteSpan& in, const uint8_t* start, uint8_t* out,
                              const uint8_t* end) {
  const uint8_t* next = in.data();
  const uint8_t* in_end = next + in.size();
  while (in_end - next > 2 * kBlock && end - out >= 2 * kBlock) {
    const uint64_t byte = *next;
    const Tag tag = kTags[byte];
    const uint64_t kind = byte % 4;
    const uint64_t literal = kind == 0 ? ~uint64_t{0} : 0;
    const uint64_t offset = (Load<uint32_t>(next + 1) & tag.offset_mask) + tag.offset_base;
    const bool rare = tag.long_literal | (kind == 3) | ((offset | literal) < tag.length) |
                      std::cmp_greater(offset, out - start);
    if (rare) [[unlikely]] {
      break;
    }
    const uint8_t* sources[] = {out - offset, next + 1};
    const uint8_t* from = sources[literal & 1];
    // A copy that is longer than a block comes from further back than that.
    MoveBlock(from, out);
    if (tag.length > kBlock) [[unlikely]] {
      MoveBlock(from + kBlock, out + kBlock);
    }
    out += tag.length;
    next += kind + 1 + ((byte / 4 + 1) & literal);
  }
  in = {next, in_end};
  return out;
}

}  // namespace

void DecompressSnappy(ByteSpan in, Bytes& out) {
  const uint64_t size = TakeVarint(in);
  // No element yields more than its longest copy for three bytes.
  if (size > in.size() * kLongestCopy / 3) ThrowInvalid();
  uint8_t* const start = out.Extend(static_cast<int64_t>(size));
  uint8_t* next = start;
  while (!in.empty()) {
    next = DecodeCommonElements(in, start, next, out.end());
    next = DecodeElement(in, start, next, out.end());
  }
  if (next != out.end()) ThrowInvalid();
}

}  // namespace bowshot::parquet_format

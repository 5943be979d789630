#include "format/parquet/codec/delta.h"

#include <limits>
#include <type_traits>

#include "format/parquet/codec/bit_pack.h"

namespace bowshot::parquet_format {
namespace {

constexpr int kMiniblocks = 4;
constexpr int kMiniblockSize = 64;
constexpr int kBlockSize = kMiniblocks * kMiniblockSize;

uint64_t ToZigZag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}

uint64_t FromZigZag(uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

// The differences of up to kBlockSize values, each less the smallest.
template <typename T>
struct Block {
  std::make_signed_t<T> least;
  uint8_t widths[kMiniblocks];
  alignas(32) T deltas[kBlockSize];
  alignas(32) uint32_t narrow[kBlockSize];  // The low half of each.
};

// Reads `count` + 1 values.
template <typename T>
BOWSHOT_VECTORISED void Subtract(const T* __restrict values, int count,
                                 Block<T>& __restrict block) {
  using Signed = std::make_signed_t<T>;
  Signed least = std::numeric_limits<Signed>::max();
  for (int i = 0; i < count; ++i) {
    block.deltas[i] = values[i + 1] - values[i];
    least = std::min(least, static_cast<Signed>(block.deltas[i]));
  }
  std::fill(block.deltas + count, block.deltas + kBlockSize, least);
  block.least = least;
  for (int miniblock = 0; miniblock < kMiniblocks; ++miniblock) {
    T* deltas = block.deltas + miniblock * kMiniblockSize;
    uint32_t* narrow = block.narrow + miniblock * kMiniblockSize;
    T bits = 0;
    for (int i = 0; i < kMiniblockSize; ++i) {
      const T delta = deltas[i] - static_cast<T>(least);
      if constexpr (sizeof(T) == 8) deltas[i] = delta;
      narrow[i] = static_cast<uint32_t>(delta);
      bits |= delta;
    }
    block.widths[miniblock] = std::bit_width(bits);
  }
}

template <typename T>
uint8_t* PutBlock(const Block<T>& block, uint8_t* out) {
  out = std::copy_n(block.widths, kMiniblocks, PutVarint(ToZigZag(block.least), out));
  for (int miniblock = 0; miniblock < kMiniblocks; ++miniblock) {
    const int width = block.widths[miniblock];
    const int first = miniblock * kMiniblockSize;
    out = width <= 32 ? Pack(block.narrow + first, kMiniblockSize / 8, width, out)
                      : Pack(block.deltas + first, kMiniblockSize / 8, width, out);
  }
  return out;
}

template <typename Delta, typename T>
T AddUp(ByteSpan packed, int64_t count, int width, T least, T last, Delta* deltas, T* out) {
  Unpack(packed, (count + 7) / 8, width, deltas);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) out[i] = last += least + deltas[i];
  return last;
}

}  // namespace

template <typename T>
void EncodeDelta(std::span<const T> values, Bytes& out) {
  uint8_t* header = out.Reserve(4 * kLongestVarint);
  header = PutVarint(values.size(), PutVarint(kMiniblocks, PutVarint(kBlockSize, header)));
  const auto first = static_cast<std::make_signed_t<T>>(values.empty() ? 0 : values[0]);
  out.SetEnd(PutVarint(ToZigZag(first), header));

  Block<T> block;
  for (size_t done = 1; done < values.size(); done += kBlockSize) {
    Subtract(&values[done - 1], std::min<size_t>(kBlockSize, values.size() - done), block);
    out.SetEnd(PutBlock(block, out.Reserve(kLongestVarint + kMiniblocks + sizeof(block.deltas))));
  }
}

template <typename T>
double EstimateDeltaBits(std::span<const T> values) {
  constexpr size_t kSamples = 4;
  Block<T> block;
  double bits = 0;
  int64_t sampled = 0;
  const size_t stride = std::max<size_t>(kBlockSize, values.size() / kSamples);
  for (size_t start = 1; start < values.size(); start += stride) {
    const int count = std::min<size_t>(kBlockSize, values.size() - start);
    Subtract(&values[start - 1], count, block);
    for (const int width : block.widths) bits += width * kMiniblockSize;
    bits += (kMiniblocks + 1) * 8 + std::bit_width(ToZigZag(block.least));
    sampled += count;
  }
  return sampled == 0 ? sizeof(T) * 8 : bits / sampled;
}

template <typename T>
DeltaDecoder<T>::DeltaDecoder(ByteSpan in) : in_(in) {
  constexpr uint64_t kLimit = std::numeric_limits<int32_t>::max();
  const uint64_t block_size = TakeVarint(in_);
  const uint64_t miniblocks = TakeVarint(in_);
  const uint64_t count = TakeVarint(in_);
  if (block_size > kLimit || count > kLimit || miniblocks == 0 || miniblocks > block_size ||
      block_size % (miniblocks * 8) != 0) {
    ThrowDamaged("the header of delta-encoded values is invalid");
  }
  miniblocks_ = static_cast<int64_t>(miniblocks);
  miniblock_size_ = static_cast<int64_t>(block_size / miniblocks);
  ready_[0] = last_ = static_cast<T>(FromZigZag(TakeVarint(in_)));
  ready_size_ = count > 0 ? 1 : 0;
  unread_ = static_cast<int64_t>(count) - ready_size_;
}

template <typename T>
void DeltaDecoder<T>::NextMiniblock() {
  if (unread_ == 0) ThrowDamaged("a page has too few values");
  if (widths_.empty()) {
    least_delta_ = static_cast<T>(FromZigZag(TakeVarint(in_)));
    widths_ = TakeBytes(in_, miniblocks_);
  }
  width_ = TakeBytes(widths_, 1)[0];
  if (width_ > 64) ThrowDamaged("delta-encoded values are wider than 64 bits");
  packed_left_ = std::min(miniblock_size_, unread_);
  // Some writers leave out the padding of the last miniblock.
  const int64_t padded = std::min<int64_t>(miniblock_size_ / 8 * width_, std::ssize(in_));
  packed_ = TakeBytes(in_, std::max(padded, (packed_left_ * width_ + 7) / 8)).data();
}

template <typename T>
void DeltaDecoder<T>::Refill() {
  if (packed_left_ == 0) NextMiniblock();
  const int64_t count = std::min(kStep, packed_left_);
  const ByteSpan packed(packed_, in_.data() + in_.size());
  if (width_ <= 32) {
    uint32_t deltas[kStep];
    last_ = AddUp(packed, count, width_, least_delta_, last_, deltas, ready_);
  } else {
    uint64_t deltas[kStep];
    last_ = AddUp(packed, count, width_, least_delta_, last_, deltas, ready_);
  }
  packed_ += count / 8 * width_;
  packed_left_ -= count;
  unread_ -= count;
  ready_size_ = count;
  ready_used_ = 0;
}

template <typename T>
void DeltaDecoder<T>::Decode(int64_t count, T* out) {
  while (count > 0) {
    if (ready_used_ == ready_size_) Refill();
    const int64_t taken = std::min(count, ready_size_ - ready_used_);
    out = std::copy_n(ready_ + ready_used_, taken, out);
    ready_used_ += taken;
    count -= taken;
  }
}

template <typename T>
ByteSpan DeltaDecoder<T>::Remainder() const {
  DeltaDecoder rest = *this;
  for (; rest.unread_ > 0; rest.unread_ -= rest.packed_left_) rest.NextMiniblock();
  return rest.in_;
}

template void EncodeDelta(std::span<const uint32_t>, Bytes&);
template void EncodeDelta(std::span<const uint64_t>, Bytes&);
template double EstimateDeltaBits(std::span<const uint32_t>);
template double EstimateDeltaBits(std::span<const uint64_t>);
template class DeltaDecoder<uint32_t>;
template class DeltaDecoder<uint64_t>;

}  // namespace bowshot::parquet_format

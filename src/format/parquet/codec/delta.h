#pragma once

#include <cstdint>
#include <span>

#include "format/parquet/codec/memory.h"

// DELTA_BINARY_PACKED, for T of uint32_t or uint64_t. Differences wrap around, so the signedness
// of the column does not matter.
namespace bowshot::parquet_format {

// Appends to `out`.
template <typename T>
void EncodeDelta(std::span<const T> values, Bytes& out);

// Returns the bits that EncodeDelta() would spend on a value, judged from a sample.
template <typename T>
double EstimateDeltaBits(std::span<const T> values);

// Throws if the input ends before the values asked for.
template <typename T>
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(ByteSpan in);

  void Decode(int64_t count, T* out);

  // Returns what follows the last value. Call before Decode().
  ByteSpan Remainder() const;

 private:
  static constexpr int64_t kStep = 256;

  void NextMiniblock();
  void Refill();

  ByteSpan in_;
  int64_t miniblocks_ = 0;  // In a block.
  int64_t miniblock_size_ = 0;
  int64_t unread_ = 0;  // Values that have not reached `ready_`.
  T last_ = 0;

  T least_delta_ = 0;
  ByteSpan widths_;  // Of the block's remaining miniblocks.

  int width_ = 0;
  const uint8_t* packed_ = nullptr;
  int64_t packed_left_ = 0;

  T ready_[kStep];
  int64_t ready_size_ = 0;
  int64_t ready_used_ = 0;
};

}  // namespace bowshot::parquet_format

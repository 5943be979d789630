#pragma once

#include <cstdint>
#include <span>

#include "format/parquet/codec/memory.h"

// Parquet's hybrid of repeated and bit-packed runs, which holds levels and dictionary keys.
namespace bowshot::parquet_format {

// These append to `out`.
void EncodeHybrid(std::span<const uint8_t> values, int width, Bytes& out);
void EncodeHybrid(std::span<const uint32_t> values, int width, Bytes& out);
void EncodeRepeated(uint32_t value, int64_t count, int width, Bytes& out);

// Throws if the input ends before the values asked for.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(ByteSpan in, int width);

  void Decode(int64_t count, uint32_t* out);

  // For a width of 1: writes the values to a bitmap from `offset` on, and returns how many are 1.
  int64_t DecodeBits(int64_t count, uint8_t* bitmap, int64_t offset);

 private:
  // Returns how many of `count` values the current run has, after moving on from a spent one.
  int64_t Available(int64_t count);
  void UnpackFromRun(int64_t count, uint32_t* out) const;

  ByteSpan in_;
  int width_ = 0;

  int64_t run_length_ = 0;
  int64_t run_used_ = 0;
  const uint8_t* packed_ = nullptr;  // Null in a repeated run.
  uint32_t repeated_ = 0;
};

}  // namespace bowshot::parquet_format

#include "format/parquet/codec/hybrid.h"

#include <limits>

#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include "format/parquet/codec/bit_pack.h"

namespace bowshot::parquet_format {
namespace {

// Runs are looked for a block at a time, so that values without any cost no branch each.
constexpr int64_t kBlock = 16;
// A repeated run must replace this many packed bits to pay for two run headers.
constexpr int64_t kLeastRunBits = 64;

template <typename T>
bool BlockHoldsOnly(const T* block, T value) {
  constexpr int kPerWord = 8 / sizeof(T);
  const uint64_t word = ~uint64_t{0} / std::numeric_limits<T>::max() * value;
  uint64_t difference = 0;
#pragma GCC unroll 8
  for (int i = 0; i < kBlock; i += kPerWord) difference |= Load<uint64_t>(block + i) ^ word;
  return difference == 0;
}

// Returns where the run that starts at `start` ends, or `start` if it is shorter than a block.
template <typename T>
int64_t RunEnd(const T* values, int64_t start, int64_t count) {
  int64_t end = start;
  while (end + kBlock <= count && BlockHoldsOnly(values + end, values[start])) end += kBlock;
  if (end == start) return start;
  while (end < count && values[end] == values[start]) ++end;
  return end;
}

template <typename T>
void EncodePacked(const T* values, int64_t count, int width, Bytes& out) {
  if (count == 0) return;
  const int64_t groups = (count + 7) / 8;
  uint8_t* start = PutVarint(groups << 1 | 1, out.Reserve(kLongestVarint + groups * width));
  out.SetEnd(PackValues(values, count, width, start));
}

template <typename T>
void Encode(const T* values, int64_t count, int width, Bytes& out) {
  int64_t written = 0;  // Always a whole number of groups before `next`.
  for (int64_t next = 0; next + kBlock <= count;) {
    const int64_t end = RunEnd(values, next, count);
    if ((end - next) * width < kLeastRunBits) {
      next += kBlock;
      continue;
    }
    EncodePacked(values + written, next - written, width, out);
    EncodeRepeated(values[next], end - next, width, out);
    written = next = end;
  }
  EncodePacked(values + written, count - written, width, out);
}

}  // namespace

void EncodeHybrid(std::span<const uint8_t> values, int width, Bytes& out) {
  Encode(values.data(), std::ssize(values), width, out);
}

void EncodeHybrid(std::span<const uint32_t> values, int width, Bytes& out) {
  Encode(values.data(), std::ssize(values), width, out);
}

void EncodeRepeated(uint32_t value, int64_t count, int width, Bytes& out) {
  uint8_t* start = PutVarint(count << 1, out.Reserve(kLongestVarint + sizeof(value)));
  Store(start, value);
  out.SetEnd(start + (width + 7) / 8);
}

HybridDecoder::HybridDecoder(ByteSpan in, int width) : in_(in), width_(width) {
  if (width > 32) ThrowDamaged("dictionary keys are wider than 32 bits");
}

int64_t HybridDecoder::Available(int64_t count) {
  while (run_used_ == run_length_) {
    const uint64_t header = TakeVarint(in_);
    if (header > std::numeric_limits<uint32_t>::max()) ThrowDamaged("a run is too long");
    const auto length = static_cast<int64_t>(header >> 1);
    run_used_ = 0;
    if ((header & 1) != 0) {
      // Some writers leave out the padding of the last run.
      const int64_t bytes = std::min<int64_t>(length * width_, std::ssize(in_));
      run_length_ = width_ == 0 ? length * 8 : bytes * 8 / width_;
      packed_ = TakeBytes(in_, bytes).data();
    } else {
      run_length_ = length;
      packed_ = nullptr;
      repeated_ = 0;
      const ByteSpan value = TakeBytes(in_, (width_ + 7) / 8);
      for (size_t i = 0; i < value.size(); ++i) repeated_ |= uint32_t{value[i]} << (i * 8);
    }
  }
  return std::min(count, run_length_ - run_used_);
}

void HybridDecoder::UnpackFromRun(int64_t count, uint32_t* out) const {
  for (int64_t next = run_used_, end = run_used_ + count; next < end;) {
    const ByteSpan from(packed_ + next / 8 * width_, in_.data() + in_.size());
    int64_t taken = (end - next) / 8 * 8;
    if (next % 8 == 0 && taken > 0) {
      Unpack(from, taken / 8, width_, out);
    } else {
      uint32_t group[8];
      Unpack(from, 1, width_, group);
      taken = std::min(8 - next % 8, end - next);
      std::copy_n(group + next % 8, taken, out);
    }
    next += taken;
    out += taken;
  }
}

void HybridDecoder::Decode(int64_t count, uint32_t* out) {
  while (count > 0) {
    const int64_t taken = Available(count);
    if (packed_ != nullptr) {
      UnpackFromRun(taken, out);
    } else {
      std::fill_n(out, taken, repeated_);
    }
    run_used_ += taken;
    out += taken;
    count -= taken;
  }
}

int64_t HybridDecoder::DecodeBits(int64_t count, uint8_t* bitmap, int64_t offset) {
  for (int64_t done = 0; done < count;) {
    const int64_t taken = Available(count - done);
    if (packed_ != nullptr) {
      arrow::internal::CopyBitmap(packed_, run_used_, taken, bitmap, offset + done);
    } else {
      if (repeated_ > 1) ThrowDamaged("a level is out of range");
      arrow::bit_util::SetBitsTo(bitmap, offset + done, taken, repeated_ == 1);
    }
    run_used_ += taken;
    done += taken;
  }
  return arrow::internal::CountSetBits(bitmap, offset, count);
}

}  // namespace bowshot::parquet_format

#pragma once

#include <cstdint>
#include <span>

#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {

// Numbers the distinct bit patterns of T in the order of their first appearance.
//
// Values within a narrow range index the table by their low bits, where no two can collide.
// Others are hashed.
template <typename T>
class NumberDictionary {
 public:
  // A table that is indexed directly takes no more than `direct_bytes`.
  NumberDictionary(arrow::MemoryPool* pool, int64_t direct_bytes)
      : most_direct_slots_(direct_bytes / sizeof(uint32_t)), values_(pool), slots_(pool) {}

  std::span<const T> values() const { return values_.span(); }
  int64_t size() const { return values_.size(); }
  int64_t memory() const { return values_.memory() + slots_.memory(); }

  // `range` is the greatest less the least of all values, these and earlier ones.
  void Encode(std::span<const T> values, T range, uint32_t* keys) {
    const int direct_bits = std::max<int>(std::bit_width(range), 1);
    if (direct_bits < 31 && int64_t{1} << direct_bits <= most_direct_slots_) {
      if (!direct_ || direct_bits > bits_) Rebuild(true, direct_bits);
      return EncodeDirectly(values, keys);
    }
    if (direct_ || slots_.size() == 0) Rebuild(false, HashedBits());
    EncodeByHash(values, keys);
  }

  // Keeps the first `size` values, and takes no more.
  void Close(int64_t size) {
    values_.Truncate(size);
    slots_.Take();
  }

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  // A collision costs a mispredicted branch, so tables are kept at most a quarter full.
  int HashedBits() const { return std::max<int>(std::bit_width<uint64_t>(size() * 4), 10); }

  // Returns the slot that holds the value's key, or the empty one that should.
  static uint32_t* Probe(T value, const T* known, uint32_t* slots, int bits) {
    const uint64_t mask = (uint64_t{1} << bits) - 1;
    uint64_t slot = (value ^ uint64_t{value} >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
    while (slots[slot] != kEmpty && known[slots[slot]] != value) [[unlikely]] {
      slot = (slot + 1) & mask;
    }
    return slots + slot;
  }

  void Rebuild(bool direct, int bits) {
    direct_ = direct;
    bits_ = bits;
    const int64_t count = int64_t{1} << bits;
    uint32_t* slots = slots_.Reset(count);
    std::fill_n(slots, count, kEmpty);
    for (int64_t key = 0; key < size(); ++key) {
      const T value = values_[key];
      *(direct ? slots + (value & (count - 1)) : Probe(value, values_.data(), slots, bits)) = key;
    }
  }

  void EncodeDirectly(std::span<const T> values, uint32_t* keys) {
    uint32_t* const slots = slots_.data();
    const T mask = slots_.size() - 1;
    const size_t count = values.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      uint32_t& slot = slots[values[i] & mask];
      if (slot == kEmpty) [[unlikely]] {
        slot = size();
        values_.Push(values[i]);
      }
      keys[i] = slot;
    }
  }

  void EncodeByHash(std::span<const T> values, uint32_t* keys) {
    uint32_t* slots = slots_.data();
    const T* known = values_.data();
    int bits = bits_;
    for (size_t i = 0; i < values.size(); ++i) {
      uint32_t* slot = Probe(values[i], known, slots, bits);
      keys[i] = *slot;
      if (*slot != kEmpty) [[likely]] {
        continue;
      }
      keys[i] = *slot = size();
      values_.Push(values[i]);
      if (HashedBits() > bits) Rebuild(false, bits + 2);
      slots = slots_.data();
      known = values_.data();
      bits = bits_;
    }
  }

  const int64_t most_direct_slots_;
  PoolVector<T> values_;
  PoolVector<uint32_t> slots_;
  bool direct_ = false;
  int bits_ = 0;
};

}  // namespace bowshot::parquet_format

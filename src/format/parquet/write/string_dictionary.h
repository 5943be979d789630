#pragma once

#include <cstdint>
#include <string_view>

#include "format/parquet/codec/memory.h"
#include "format/parquet/write/strings.h"

namespace bowshot::parquet_format {

// Numbers distinct strings in the order of their first appearance.
class StringDictionary {
 public:
  explicit StringDictionary(arrow::MemoryPool* pool) : values_(pool), slots_(pool) {}

  const StringList& values() const { return values_; }
  int64_t size() const { return values_.size(); }
  int64_t memory() const { return values_.memory() + slots_.memory(); }

  void Encode(const Strings& strings, uint32_t* keys);
  uint32_t KeyOf(std::string_view value);

  // Takes no more values.
  void Close() { slots_.Take(); }
  void Clear() { values_.Clear(); }

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  // Most values are told apart by the slot alone.
  struct Slot {
    uint64_t head = 0;  // The first eight bytes.
    uint32_t length = kEmpty;
    uint32_t key = 0;
  };

  // Looks strings up by whole words. Returns the index of the first that is new, longer than
  // `kWords` words or too near the end of its buffer, or else their count.
  template <int kWords>
  int64_t EncodeKnown(const Strings& strings, int64_t next, uint32_t* keys) const;

  Slot& Probe(std::string_view value) const;
  void Grow();

  StringList values_;
  PoolVector<Slot> slots_;
  int bits_ = 0;
  size_t longest_ = 0;
};

}  // namespace bowshot::parquet_format

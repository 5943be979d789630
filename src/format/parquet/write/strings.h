#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "format/parquet/codec/memory.h"
#include "format/parquet/write/bounds.h"
#include "format/parquet/write/layout.h"
#include "format/parquet/write/selection.h"

namespace bowshot::parquet_format {

struct Workspace;

// Values that lie one after another, owned elsewhere: the one form in which the encoder sees
// every layout of text, binary and wide fixed-size values.
struct Strings {
  const uint8_t* data = nullptr;
  const int32_t* offsets = nullptr;  // One more than `count`.
  int64_t count = 0;
  int64_t readable = 0;  // From `data` on. May exceed the last offset.

  std::string_view operator[](int64_t index) const {
    return {reinterpret_cast<const char*>(data) + offsets[index],
            static_cast<size_t>(offsets[index + 1] - offsets[index])};
  }
  int64_t bytes() const { return offsets[count] - offsets[0]; }
};

// Returns the selected values as Parquet stores them, within the array where they already lie
// that way, and else in the workspace.
Strings SelectStrings(const Leaf& leaf, const arrow::ArrayData& array, const Selection& values,
                      Workspace& workspace);

// Owns strings, with kPadding readable bytes after the last.
class StringList {
 public:
  explicit StringList(arrow::MemoryPool* pool) : data_(pool), offsets_(pool) { Clear(); }

  Strings view() const { return {data_.data(), offsets_.data(), size(), data_.size() + kPadding}; }
  int64_t size() const { return offsets_.size() - 1; }
  int64_t bytes() const { return data_.bytes() + offsets_.bytes(); }
  int64_t memory() const { return data_.memory() + offsets_.memory(); }

  void Push(std::string_view value);
  void Append(const Strings& values);
  void Clear();

  ByteSpan data() const { return data_.span(); }

  // These append to `page`: each value after its length, or the lengths alone.
  void EncodePlain(Bytes& page) const;
  void EncodeDeltaLengths(PoolVector<uint32_t>& scratch, Bytes& page) const;

  // Of all values, or of those at `indices`.
  std::optional<Bounds> FindBounds(Order order) const;
  std::optional<Bounds> FindBounds(Order order, std::span<const uint32_t> indices) const;

 private:
  Bytes data_;
  PoolVector<int32_t> offsets_;
};

}  // namespace bowshot::parquet_format

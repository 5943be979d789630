#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/result.h>

// The growing parts of an Arrow array, with nothing but a comparison on the way of an append.
namespace bowshot::text {

// Throws std::bad_alloc.
class GrowingBuffer {
 public:
  // Returns room for `count` more values at the end, of which Advance() keeps some.
  template <typename Value = char>
  Value* Reserve(int64_t count) {
    const int64_t needed = size_ + count * static_cast<int64_t>(sizeof(Value));
    if (needed >= capacity_) [[unlikely]] {
      Grow(needed);
    }
    return reinterpret_cast<Value*>(data_ + size_);
  }

  template <typename Value = char>
  void Advance(int64_t count) {
    size_ += count * static_cast<int64_t>(sizeof(Value));
  }

  template <typename Value>
  void Append(const Value& value) {
    *Reserve<Value>(1) = value;
    Advance<Value>(1);
  }

  void Truncate(int64_t size) { size_ = size; }
  int64_t size() const { return size_; }
  const uint8_t* data() const { return data_; }

  // Hands the bytes over. The next buffer starts out at their size, as batches are much alike.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Finish();

 private:
  void Grow(int64_t needed);

  std::unique_ptr<arrow::ResizableBuffer> buffer_;
  uint8_t* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
  int64_t last_size_ = 0;
};

// A validity bitmap that costs nothing for a valid value.
class NullMask {
 public:
  void SetNull(int64_t row) {
    const auto word = static_cast<size_t>(row / 64);
    if (word >= nulls_.size()) nulls_.resize(word + 1);
    nulls_[word] |= uint64_t{1} << row % 64;
  }

  void Truncate(int64_t length);
  int64_t count() const;

  // Returns the bitmap, or null if no value is NULL, and starts again.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Finish(int64_t length);

 private:
  std::vector<uint64_t> nulls_;  // Ends with the last word that has had a NULL.
};

}  // namespace bowshot::text

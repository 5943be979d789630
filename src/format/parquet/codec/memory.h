#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include <arrow/buffer.h>

#include "format/parquet/errors.h"

// Compiles a function for AVX2 as well, and picks a version when the program starts. Clang cannot
// clone templates, and ThreadSanitizer is not yet running when the choice is made.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define BOWSHOT_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define BOWSHOT_VECTORISED
#endif

namespace bowshot::parquet_format {

static_assert(std::endian::native == std::endian::little, "Values are copied as they lie");

using ByteSpan = std::span<const uint8_t>;

template <typename T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
void Store(void* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

// The bytes after a PoolVector's reserved room that may be read and overwritten, so that loops
// can move whole words.
inline constexpr int64_t kPadding = 64;

// A growing array of plain values in a memory pool. New elements are not initialised.
template <typename T>
class PoolVector {
 public:
  explicit PoolVector(arrow::MemoryPool* pool = arrow::default_memory_pool()) : pool_(pool) {}
  PoolVector(const PoolVector&) = delete;
  PoolVector& operator=(const PoolVector&) = delete;

  T* data() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](int64_t index) const { return data_[index]; }
  std::span<const T> span() const { return {data_, static_cast<size_t>(size_)}; }
  int64_t size() const { return size_; }
  int64_t bytes() const { return size_ * kWidth; }
  int64_t memory() const { return capacity_ * kWidth; }

  // Makes room for `count` more elements and returns end(). Follow with SetEnd().
  T* Reserve(int64_t count) {
    if (size_ + count > capacity_ || data_ == nullptr) Grow(size_ + count);
    return end();
  }
  void SetEnd(T* end) { size_ = end - data_; }

  // Adds `count` elements and returns the first.
  T* Extend(int64_t count) {
    T* first = Reserve(count);
    size_ += count;
    return first;
  }
  void Append(const T* values, int64_t count) {
    if (count > 0) std::memcpy(Extend(count), values, count * kWidth);
  }
  void Push(T value) { *Extend(1) = value; }

  void Truncate(int64_t size) { size_ = size; }
  // Replaces the contents with `count` elements and returns the first.
  T* Reset(int64_t count) {
    size_ = 0;
    return Extend(count);
  }

  // Hands over the elements and leaves the vector without memory.
  std::shared_ptr<arrow::Buffer> Take() {
    Reserve(0);
    OrThrow(buffer_->Resize(bytes(), /*shrink_to_fit=*/false));
    data_ = nullptr;
    size_ = capacity_ = 0;
    return std::move(buffer_);
  }

 private:
  static constexpr int64_t kWidth = sizeof(T);

  [[gnu::noinline]] void Grow(int64_t needed) {
    const int64_t capacity = std::max(needed, capacity_ * 2);
    auto buffer = OrThrow(arrow::AllocateResizableBuffer(capacity * kWidth + kPadding, pool_));
    if (size_ > 0) std::memcpy(buffer->mutable_data(), data_, bytes());
    buffer_ = std::move(buffer);
    data_ = buffer_->mutable_data_as<T>();
    capacity_ = capacity;
  }

  arrow::MemoryPool* pool_;
  std::unique_ptr<arrow::ResizableBuffer> buffer_;
  T* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

using Bytes = PoolVector<uint8_t>;

}  // namespace bowshot::parquet_format

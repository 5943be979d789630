#include "core/text/array_parts.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace bowshot::text {

void GrowingBuffer::Grow(int64_t needed) {
  capacity_ = std::max({needed + 1, 2 * capacity_, last_size_ + last_size_ / 8, int64_t{64}});
  if (buffer_ == nullptr) buffer_ = arrow::AllocateResizableBuffer(capacity_).ValueOr(nullptr);
  if (buffer_ == nullptr || !buffer_->Resize(capacity_).ok()) throw std::bad_alloc();
  data_ = buffer_->mutable_data();
}

arrow::Result<std::shared_ptr<arrow::Buffer>> GrowingBuffer::Finish() {
  Reserve(0);
  // Whoever queues the array counts its size, so much unused capacity must not go with it.
  ARROW_RETURN_NOT_OK(buffer_->Resize(size_, /*shrink_to_fit=*/size_ < capacity_ / 2));
  last_size_ = std::exchange(size_, 0);
  capacity_ = 0;
  return std::move(buffer_);
}

void NullMask::Truncate(int64_t length) {
  const auto word = static_cast<size_t>(length / 64);
  if (word >= nulls_.size()) return;
  nulls_.resize(word + 1);
  nulls_[word] &= (uint64_t{1} << length % 64) - 1;
}

int64_t NullMask::count() const {
  int64_t count = 0;
  for (const uint64_t word : nulls_) count += std::popcount(word);
  return count;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> NullMask::Finish(int64_t length) {
  if (nulls_.empty()) return nullptr;
  nulls_.resize((length + 63) / 64);
  ARROW_ASSIGN_OR_RAISE(auto bitmap, arrow::AllocateBuffer(8 * std::ssize(nulls_)));
  std::ranges::transform(nulls_, bitmap->mutable_data_as<uint64_t>(), std::bit_not());
  nulls_.clear();
  return bitmap;
}

}  // namespace bowshot::text

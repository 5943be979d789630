#include "core/record_stream.h"

#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>

namespace bowshot {

namespace {

int64_t ColumnBytes(const arrow::ArrayData& column) {
  // Arrow's own measure builds arrays of ranges, which shows when batches are small.
  const arrow::Type::type id = column.type->id();
  if (arrow::is_fixed_width(id) && id != arrow::Type::DICTIONARY)
    return column.length * column.type->bit_width() / 8;
  if (arrow::is_binary_like(id) && column.length > 0) {
    const auto* offsets = column.GetValues<int32_t>(1);
    return offsets[column.length] - offsets[0] + column.length * int64_t{sizeof(int32_t)};
  }
  // It cannot measure a slice of every layout; whole buffers are an upper bound.
  const auto referenced = arrow::util::ReferencedBufferSize(column);
  return referenced.ok() ? *referenced : arrow::util::TotalBufferSize(column);
}

}  // namespace

int64_t BatchBytes(const arrow::RecordBatch& batch) {
  int64_t bytes = 0;
  for (const auto& column : batch.column_data()) bytes += ColumnBytes(*column);
  return bytes;
}

RecordStream::RecordStream(int64_t capacity_bytes, std::stop_token stop)
    : capacity_(capacity_bytes), stop_(std::move(stop)) {}

arrow::Status RecordStream::Push(std::shared_ptr<arrow::RecordBatch> batch) {
  const int64_t bytes = BatchBytes(*batch);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop_, [&] { return queue_.empty() || queued_bytes_ + bytes <= capacity_; });
  ARROW_RETURN_NOT_OK(error_);
  if (stop_.stop_requested()) return arrow::Status::Cancelled("stopped");
  rows_ += batch->num_rows();
  bytes_ += bytes;
  queued_bytes_ += bytes;
  queue_.push_back({std::move(batch), bytes});
  changed_.notify_all();
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> RecordStream::Pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop_, [&] { return !queue_.empty() || closed_; });
  ARROW_RETURN_NOT_OK(error_);
  if (stop_.stop_requested()) return arrow::Status::Cancelled("stopped");
  if (queue_.empty()) return nullptr;
  Entry entry = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= entry.bytes;
  changed_.notify_all();
  return std::move(entry.batch);
}

void RecordStream::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void RecordStream::Fail(arrow::Status error) {
  const std::lock_guard lock(mutex_);
  if (error_.ok()) error_ = std::move(error);
  queue_.clear();
  queued_bytes_ = 0;
  closed_ = true;
  changed_.notify_all();
}

int64_t RecordStream::rows() const {
  const std::lock_guard lock(mutex_);
  return rows_;
}

int64_t RecordStream::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace bowshot

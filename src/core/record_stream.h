#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// Returns the bytes that a batch refers to; a slice counts only its own rows.
int64_t BatchBytes(const arrow::RecordBatch& batch);

// The queue of batches between two threads, bounded in bytes. Every wait ends when `stop` fires.
class RecordStream {
 public:
  RecordStream(int64_t capacity_bytes, std::stop_token stop);

  // Blocks while the batch does not fit. An empty queue takes a batch of any size.
  arrow::Status Push(std::shared_ptr<arrow::RecordBatch> batch);

  // Blocks until there is a batch. Returns null once the stream is closed and drained.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Pop();

  // Says that nothing more will be pushed.
  void Close();

  // From either side: drops what is queued, and has every call return the first such error.
  void Fail(arrow::Status error);

  // Totals of all that was pushed.
  int64_t rows() const;
  int64_t bytes() const;

 private:
  struct Entry {
    std::shared_ptr<arrow::RecordBatch> batch;
    int64_t bytes;
  };

  const int64_t capacity_;
  const std::stop_token stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Entry> queue_;
  int64_t queued_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  bool closed_ = false;
  arrow::Status error_;
};

}  // namespace bowshot

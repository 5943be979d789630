#include "engine/readers.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

class InTurn final : public BatchReader {
 public:
  InTurn(std::vector<Split> splits, OpenSplit open)
      : splits_(std::move(splits)), open_(std::move(open)) {}

  arrow::Result<BatchPtr> Next() override {
    while (current_ || next_ < splits_.size()) {
      if (!current_) {
        ARROW_ASSIGN_OR_RAISE(current_, open_(splits_[next_++]));
      }
      ARROW_ASSIGN_OR_RAISE(auto batch, current_->Next());
      if (batch) return batch;
      current_.reset();
    }
    return nullptr;
  }

 private:
  const std::vector<Split> splits_;
  const OpenSplit open_;
  size_t next_ = 0;
  std::unique_ptr<BatchReader> current_;
};

class Mapped final : public BatchReader {
 public:
  Mapped(std::unique_ptr<BatchReader> reader, BatchFunction function)
      : reader_(std::move(reader)), function_(std::move(function)) {}

  arrow::Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const auto batch, reader_->Next());
    return batch ? function_(batch) : nullptr;
  }

 private:
  const std::unique_ptr<BatchReader> reader_;
  const BatchFunction function_;
};

class Limited final : public BatchReader {
 public:
  Limited(std::unique_ptr<BatchReader> reader, int64_t offset, int64_t limit)
      : reader_(std::move(reader)), to_skip_(offset), left_(limit) {}

  arrow::Result<BatchPtr> Next() override {
    if (left_ == 0) return nullptr;
    ARROW_ASSIGN_OR_RAISE(auto batch, reader_->Next());
    if (!batch) return nullptr;
    const int64_t skipped = std::min(to_skip_, batch->num_rows());
    to_skip_ -= skipped;
    batch = batch->Slice(skipped, std::min(left_, batch->num_rows() - skipped));
    left_ -= batch->num_rows();
    return batch;
  }

 private:
  const std::unique_ptr<BatchReader> reader_;
  int64_t to_skip_;
  int64_t left_;
};

}  // namespace

std::unique_ptr<BatchReader> ReadInTurn(std::vector<Split> splits, OpenSplit open) {
  return std::make_unique<InTurn>(std::move(splits), std::move(open));
}

std::unique_ptr<BatchReader> MapBatches(std::unique_ptr<BatchReader> reader,
                                        BatchFunction function) {
  return std::make_unique<Mapped>(std::move(reader), std::move(function));
}

std::unique_ptr<BatchReader> TakeRows(std::unique_ptr<BatchReader> reader, int64_t offset,
                                      int64_t limit) {
  return std::make_unique<Limited>(std::move(reader), offset, limit);
}

}  // namespace bowshot

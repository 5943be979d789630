#include "engine/readers.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

class InTurn final : public BatchReader {
 public:
  InTurn(Source& source, std::vector<Split> splits) : source_(source), splits_(std::move(splits)) {}

  arrow::Result<BatchPtr> Next() override {
    while (current_ || next_ < splits_.size()) {
      if (!current_) {
        ARROW_ASSIGN_OR_RAISE(current_, source_.Open(splits_[next_++]));
      }
      ARROW_ASSIGN_OR_RAISE(auto batch, current_->Next());
      if (batch) return batch;
      current_.reset();
    }
    return nullptr;
  }

 private:
  Source& source_;
  const std::vector<Split> splits_;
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
  Limited(std::unique_ptr<BatchReader> reader, int64_t rows)
      : reader_(std::move(reader)), left_(rows) {}

  arrow::Result<BatchPtr> Next() override {
    if (left_ == 0) return nullptr;
    ARROW_ASSIGN_OR_RAISE(auto batch, reader_->Next());
    if (!batch) return nullptr;
    if (batch->num_rows() > left_) batch = batch->Slice(0, left_);
    left_ -= batch->num_rows();
    return batch;
  }

 private:
  const std::unique_ptr<BatchReader> reader_;
  int64_t left_;
};

}  // namespace

std::unique_ptr<BatchReader> ReadInTurn(Source& source, std::vector<Split> splits) {
  return std::make_unique<InTurn>(source, std::move(splits));
}

std::unique_ptr<BatchReader> MapBatches(std::unique_ptr<BatchReader> reader,
                                        BatchFunction function) {
  return std::make_unique<Mapped>(std::move(reader), std::move(function));
}

std::unique_ptr<BatchReader> TakeRows(std::unique_ptr<BatchReader> reader, int64_t rows) {
  return std::make_unique<Limited>(std::move(reader), rows);
}

}  // namespace bowshot

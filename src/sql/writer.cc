#include "sql/writer.h"

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "core/record_stream.h"

namespace bowshot::sql {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

// A row's number has its segment above these bits, and its place in the segment below.
constexpr int kPlaceBits = 36;

class StageWriter final : public Writer {
 public:
  StageWriter(Writers& shared, Feed& feed) : shared_(shared), plan_(shared.plan), feed_(feed) {}

  arrow::Status BeginSegment(int64_t number) override {
    segment_ = number;
    next_row_ = number << kPlaceBits;
    return arrow::Status::OK();
  }

  arrow::Status Write(const BatchPtr& batch) override {
    findings_.rows += batch->num_rows();
    NoteNullKeys(*batch);
    NoteMisfits(*batch);
    if (plan_.duplicates != LoadPlan::Duplicates::kLeave) {
      findings_.keys.Add(plan_, *batch, shared_.context.worker_memory() / 64);
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr staged, Numbered(batch));
    if (!shared_.ordered) return feed_.Push(std::move(staged));
    held_bytes_ += BatchBytes(*staged);
    held_.push_back(std::move(staged));
    if (held_bytes_ < shared_.context.segment_bytes() / 2 && !HasTurn()) return arrow::Status::OK();
    return PushInTurn();
  }

  arrow::Status EndSegment() override {
    if (!shared_.ordered) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(PushInTurn());
    const std::lock_guard lock(shared_.mutex);
    ++shared_.turn;
    shared_.turn_passed.notify_all();
    return arrow::Status::OK();
  }

  arrow::Result<Receipt> Finish() override {
    const std::lock_guard lock(shared_.mutex);
    shared_.findings.Add(findings_);
    return std::to_string(findings_.rows);
  }

 private:
  void NoteNullKeys(const arrow::RecordBatch& batch) {
    if (!plan_.creates && plan_.rules.action != Action::kMerge) return;
    std::vector<uint32_t> nulls;
    for (size_t i = 0; i < plan_.key.size(); ++i) {
      const arrow::Array& values = *batch.column(plan_.key[i]);
      if (values.null_count() == 0) continue;
      nulls.resize(values.length());
      for (int64_t row = 0; row < values.length(); ++row)
        nulls[row] |= uint32_t{values.IsNull(row)} << i;
    }
    for (const uint32_t pattern : nulls) {
      if (findings_.null_keys.size() > kMaxNullKeys) break;
      findings_.null_keys.insert(pattern);
    }
  }

  void NoteMisfits(const arrow::RecordBatch& batch) {
    for (int i = 0; i < batch.num_columns(); ++i) {
      const LoadColumn& column = plan_.columns[i];
      if (column.may_widen && !findings_.too_narrow.contains(i) && !column.Fits(batch.column(i))) {
        findings_.too_narrow.insert(i);
      }
    }
  }

  arrow::Result<BatchPtr> Numbered(const BatchPtr& batch) {
    if (!plan_.row_column) return batch;
    std::vector<int64_t> numbers(batch->num_rows());
    std::iota(numbers.begin(), numbers.end(), next_row_);
    next_row_ += batch->num_rows();
    const auto& field = plan_.row_column->field;
    const auto column = std::make_shared<arrow::Int64Array>(
        batch->num_rows(), arrow::Buffer::FromVector(std::move(numbers)));
    return batch->AddColumn(batch->num_columns(), field, column);
  }

  bool HasTurn() {
    const std::lock_guard lock(shared_.mutex);
    return shared_.turn == segment_;
  }

  arrow::Status PushInTurn() {
    std::unique_lock lock(shared_.mutex);
    shared_.turn_passed.wait(lock, shared_.context.stop(),
                             [&] { return shared_.turn == segment_; });
    lock.unlock();
    ARROW_RETURN_NOT_OK(shared_.context.CheckStop());
    for (BatchPtr& batch : held_) ARROW_RETURN_NOT_OK(feed_.Push(std::move(batch)));
    held_.clear();
    held_bytes_ = 0;
    return arrow::Status::OK();
  }

  Writers& shared_;
  const LoadPlan& plan_;
  Feed& feed_;
  Findings findings_;
  int64_t segment_ = 0;
  int64_t next_row_ = 0;
  // Batches that were decoded ahead of their segment's turn.
  std::vector<BatchPtr> held_;
  int64_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Writer> MakeWriter(Writers& shared, Feed& feed) {
  return std::make_unique<StageWriter>(shared, feed);
}

}  // namespace bowshot::sql

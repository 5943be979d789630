#include "connector/file/write/block_builder.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/record_stream.h"

namespace bowshot::files {

BlockBuilder::BlockBuilder(const FileEncoding& encoding, const Context& context)
    : BlockBuilder(encoding, context.worker_memory() / 2) {}

arrow::Status BlockBuilder::Write(const std::shared_ptr<arrow::RecordBatch>& batch,
                                  BlockOutput& output) {
  if (!encoder_) {
    ARROW_ASSIGN_OR_RAISE(encoder_, encoding_.NewEncoder(memory_));
  }
  for (int64_t done = 0; done < batch->num_rows();) {
    if (rows_ == 0) room_ = output.room();
    const int64_t wanted = std::min(batch->num_rows() - done, RowsThatFit(*batch));
    if (wanted > 0) {
      const bool whole = wanted == batch->num_rows();
      ARROW_ASSIGN_OR_RAISE(const int64_t added,
                            encoder_->Add(whole ? batch : batch->Slice(done, wanted)));
      done += added;
      rows_ += added;
    }
    if (wanted == 0 || rows_ == room_.rows || encoder_->full()) ARROW_RETURN_NOT_OK(Flush(output));
  }
  return arrow::Status::OK();
}

arrow::Status BlockBuilder::Flush(BlockOutput& output) {
  if (rows_ == 0) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(encoder_->Seal());
  return output.Append(*encoder_, std::exchange(rows_, 0));
}

// A row's encoded size is known only afterwards, so a limit in bytes is approached by halves.
int64_t BlockBuilder::RowsThatFit(const arrow::RecordBatch& batch) const {
  const int64_t rows = room_.rows - rows_;
  if (room_.bytes == kUnlimited) return rows;
  if (rows_ == 0) {
    constexpr int64_t kGreatestGrowth = 32;
    const int64_t row_bytes = BatchBytes(batch) / batch.num_rows() + 1;
    return std::clamp<int64_t>(room_.bytes / row_bytes / kGreatestGrowth, 1, rows);
  }
  const int64_t bytes = encoder_->bytes();
  const int64_t fit = (room_.bytes - bytes) / (bytes / rows_ + 1);
  return std::clamp<int64_t>((fit + 1) / 2, 0, rows);
}

}  // namespace bowshot::files

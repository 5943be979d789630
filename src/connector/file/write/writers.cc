#include "connector/file/write/writers.h"

#include <mutex>
#include <utility>

#include <arrow/record_batch.h>

#include "connector/file/write/block_queue.h"
#include "core/context.h"
#include "core/record_stream.h"

namespace bowshot::files {
namespace {

// Fills whole blocks, across segments.
class UnorderedWriter final : public Writer {
 public:
  UnorderedWriter(const FileEncoding& encoding, BlockOutput& output, const Context& context)
      : builder_(encoding, context), output_(output) {}

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    return builder_.Write(batch, output_);
  }

  arrow::Result<Receipt> Finish() override {
    ARROW_RETURN_NOT_OK(builder_.Flush(output_));
    return Receipt();
  }

 private:
  BlockBuilder builder_;
  BlockOutput& output_;
};

class UnorderedWriters final : public Writers, BlockOutput {
 public:
  UnorderedWriters(const FileEncoding& encoding, BlockOutput& output, const Context& context)
      : encoding_(encoding), output_(output), context_(context), room_(output.room()) {}

  std::unique_ptr<Writer> Open() override {
    return std::make_unique<UnorderedWriter>(encoding_, static_cast<BlockOutput&>(*this), context_);
  }
  arrow::Status Finish() override { return arrow::Status::OK(); }

 private:
  Room room() const override { return room_; }

  arrow::Status Append(BlockEncoder& block, int64_t rows) override {
    const std::lock_guard lock(mutex_);
    // A file writer that has failed takes no more.
    if (status_.ok()) status_ = output_.Append(block, rows);
    return status_;
  }

  const FileEncoding& encoding_;
  BlockOutput& output_;
  const Context& context_;
  const Room room_;
  std::mutex mutex_;
  arrow::Status status_;
};

// Ends a block with each segment. So that a selective filter makes no swarm of tiny row groups,
// it starts to encode only once a segment has proved large enough.
class OrderedWriter final : public Writer, BlockOutput {
 public:
  OrderedWriter(const FileEncoding& encoding, BlockQueue& queue, Room room, const Context& context)
      : builder_(encoding, context),
        queue_(queue),
        room_(room),
        least_block_bytes_(context.segment_bytes() / 8) {}

  arrow::Status BeginSegment(int64_t number) override {
    segment_ = number;
    held_bytes_ = 0;
    return arrow::Status::OK();
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    held_.push_back(batch);
    if (held_bytes_ < least_block_bytes_) held_bytes_ += BatchBytes(*batch);
    if (held_bytes_ < least_block_bytes_) return arrow::Status::OK();
    for (const auto& held : held_) ARROW_RETURN_NOT_OK(builder_.Write(held, *this));
    held_.clear();
    return arrow::Status::OK();
  }

  arrow::Status EndSegment() override {
    ARROW_RETURN_NOT_OK(held_.empty()
                            ? builder_.Flush(*this)
                            : queue_.AddRows(segment_, std::exchange(held_, {}), held_bytes_));
    return queue_.EndSegment(segment_);
  }

  arrow::Result<Receipt> Finish() override { return Receipt(); }

 private:
  Room room() const override { return room_; }

  arrow::Status Append(BlockEncoder& block, int64_t rows) override {
    return queue_.AddBlock(segment_, block, rows);
  }

  BlockBuilder builder_;
  BlockQueue& queue_;
  const Room room_;
  const int64_t least_block_bytes_;
  int64_t segment_ = 0;
  arrow::RecordBatchVector held_;
  int64_t held_bytes_ = 0;
};

class OrderedWriters final : public Writers {
 public:
  OrderedWriters(const FileEncoding& encoding, BlockOutput& output, std::string scratch_folder,
                 const Context& context)
      : encoding_(encoding),
        context_(context),
        room_(output.room()),
        queue_(encoding, output, std::move(scratch_folder), context) {}

  std::unique_ptr<Writer> Open() override {
    return std::make_unique<OrderedWriter>(encoding_, queue_, room_, context_);
  }
  arrow::Status Finish() override { return queue_.Finish(); }

 private:
  const FileEncoding& encoding_;
  const Context& context_;
  const Room room_;
  BlockQueue queue_;
};

}  // namespace

std::unique_ptr<Writers> ShareOutput(const FileEncoding& encoding, BlockOutput& output,
                                     bool ordered, std::string scratch_folder,
                                     const Context& context) {
  // A lone writer keeps the order by itself.
  if (ordered && context.threads() > 1) {
    return std::make_unique<OrderedWriters>(encoding, output, std::move(scratch_folder), context);
  }
  return std::make_unique<UnorderedWriters>(encoding, output, context);
}

std::string ScratchFolderFor(const Place& folder) {
  return folder.store->remote() ? TemporaryFolder() : folder.name();
}

Landing LandingOf(const FileEncoding& encoding, const Format& format) {
  return {.schema = encoding.schema(),
          .type_names = encoding.type_names(),
          .lanes = {.bulk = std::string(format.name) + " file"}};
}

}  // namespace bowshot::files

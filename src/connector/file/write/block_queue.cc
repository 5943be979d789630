#include "connector/file/write/block_queue.h"

#include <utility>

#include <arrow/buffer.h>

#include "core/context.h"

namespace bowshot::files {
namespace {

constexpr int64_t kMostSpilledPerWorker = int64_t{1} << 30;

}  // namespace

BlockQueue::BlockQueue(const FileEncoding& encoding, BlockOutput& output,
                       std::string scratch_folder, const Context& context)
    : encoding_(encoding),
      context_(context),
      stop_(context.stop()),
      memory_budget_(context.threads() * context.worker_memory() / 4),
      scratch_(std::move(scratch_folder)),
      output_(output),
      leftovers_(encoding, context) {}

template <typename Condition>
arrow::Status BlockQueue::Wait(Lock& lock, Condition condition) {
  return changed_.wait(lock, stop_, condition) ? arrow::Status::OK()
                                               : arrow::Status::Cancelled("stopped");
}

// Spilling pays while the head is slow to produce. A worker that gets further ahead than the
// others can, or whose own blocks are being written, is waiting for the output.
bool BlockQueue::MaySpill(int64_t segment, int64_t bytes) const {
  return segment > head_ && segment < head_ + context_.threads() &&
         disk_used_ + bytes <= context_.threads() * kMostSpilledPerWorker;
}

arrow::Status BlockQueue::AddBlock(int64_t segment, BlockEncoder& block, int64_t rows) {
  Lock lock(mutex_);
  if (!IsTurnOf(segment)) {
    lock.unlock();
    if (const auto sealed = block.TakeSealed()) return Park(segment, *sealed, rows);
    lock.lock();
    ARROW_RETURN_NOT_OK(Wait(lock, [&] { return IsTurnOf(segment); }));
  }
  writing_ = true;
  lock.unlock();
  ARROW_RETURN_NOT_OK(Append(block, rows));
  lock.lock();
  writing_ = false;
  return arrow::Status::OK();
}

arrow::Status BlockQueue::Park(int64_t segment, const arrow::Buffer& block, int64_t rows) {
  const int64_t size = block.size();
  Lock lock(mutex_);
  const auto stays_in_memory = [&] { return FitsInMemory(size) || IsTurnOf(segment); };
  ARROW_RETURN_NOT_OK(Wait(lock, [&] { return stays_in_memory() || MaySpill(segment, size); }));
  const bool in_memory = stays_in_memory();
  (in_memory ? memory_used_ : disk_used_) += size;
  lock.unlock();

  Parked parked{.rows = rows, .memory = in_memory ? size : 0};
  if (in_memory) {
    ARROW_ASSIGN_OR_RAISE(parked.block, block.CopySlice(0, size));
  } else {
    ARROW_ASSIGN_OR_RAISE(parked.extent, scratch_.Put(std::string_view(block)));
  }
  lock.lock();
  return Enqueue(lock, segment, std::move(parked));
}

arrow::Status BlockQueue::AddRows(int64_t segment, arrow::RecordBatchVector batches,
                                  int64_t bytes) {
  Lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Wait(lock, [&] { return FitsInMemory(bytes) || IsTurnOf(segment); }));
  memory_used_ += bytes;
  return Enqueue(lock, segment, {.memory = bytes, .batches = std::move(batches)});
}

arrow::Status BlockQueue::EndSegment(int64_t segment) {
  Lock lock(mutex_);
  segments_[segment].ended = true;
  return WriteWhatIsDue(lock);
}

arrow::Status BlockQueue::Enqueue(Lock& lock, int64_t segment, Parked parked) {
  segments_[segment].parked.push_back(std::move(parked));
  return WriteWhatIsDue(lock);
}

arrow::Status BlockQueue::WriteWhatIsDue(Lock& lock) {
  if (writing_) return arrow::Status::OK();
  writing_ = true;
  while (true) {
    Segment& head = segments_[head_];
    if (!head.parked.empty()) {
      Parked parked = std::move(head.parked.front());
      head.parked.pop_front();
      const int64_t memory = parked.memory;
      const int64_t disk = parked.extent.size;
      lock.unlock();
      ARROW_RETURN_NOT_OK(context_.CheckStop());
      ARROW_RETURN_NOT_OK(Write(std::move(parked)));
      lock.lock();
      memory_used_ -= memory;
      disk_used_ -= disk;
    } else if (head.ended) {
      segments_.erase(head_++);
    } else {
      break;
    }
    changed_.notify_all();
  }
  writing_ = false;
  changed_.notify_all();
  return arrow::Status::OK();
}

arrow::Status BlockQueue::Write(Parked parked) {
  for (const auto& batch : parked.batches) ARROW_RETURN_NOT_OK(leftovers_.Write(batch, output_));
  if (!parked.batches.empty()) return arrow::Status::OK();
  if (!parked.block) {
    ARROW_ASSIGN_OR_RAISE(parked.block, scratch_.Take(parked.extent));
  }
  if (!carrier_) {
    ARROW_ASSIGN_OR_RAISE(carrier_, encoding_.NewEncoder(context_.batch_bytes()));
  }
  carrier_->PutSealed(std::move(parked.block));
  return Append(*carrier_, parked.rows);
}

arrow::Status BlockQueue::Append(BlockEncoder& block, int64_t rows) {
  ARROW_RETURN_NOT_OK(leftovers_.Flush(output_));
  return output_.Append(block, rows);
}

}  // namespace bowshot::files

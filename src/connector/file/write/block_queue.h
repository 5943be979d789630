#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "connector/file/store/scratch.h"
#include "connector/file/write/block_builder.h"

namespace bowshot::files {

// Passes the blocks of numbered segments to one output, in the order of the segments.
//
// The earliest unfinished segment is the head, and its blocks go straight through. A worker that
// is ahead parks its blocks in memory, and past a budget on disk, so that it goes on encoding
// however large the head is. Whoever finds the output free writes out what has become due.
// Thread-safe; one segment is fed by one thread. After an error the run must be stopped.
class BlockQueue {
 public:
  BlockQueue(const FileEncoding& encoding, BlockOutput& output, std::string scratch_folder,
             const Context& context);

  // Takes the sealed block, and leaves the encoder empty.
  arrow::Status AddBlock(int64_t segment, BlockEncoder& block, int64_t rows);
  // Takes rows that are too few for a block of their own. They share one with their neighbours.
  arrow::Status AddRows(int64_t segment, arrow::RecordBatchVector batches, int64_t bytes);
  arrow::Status EndSegment(int64_t segment);

  // Call once, when all segments have ended.
  arrow::Status Finish() { return leftovers_.Flush(output_); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Holds batches, or else a sealed block in memory, or else one on disk.
  struct Parked {
    int64_t rows = 0;
    int64_t memory = 0;
    arrow::RecordBatchVector batches;
    std::shared_ptr<arrow::Buffer> block;
    Scratch::Extent extent;
  };
  struct Segment {
    std::deque<Parked> parked;
    bool ended = false;
  };

  bool IsTurnOf(int64_t segment) const { return segment == head_ && !writing_; }
  bool FitsInMemory(int64_t bytes) const { return memory_used_ + bytes <= memory_budget_; }
  bool MaySpill(int64_t segment, int64_t bytes) const;
  template <typename Condition>
  arrow::Status Wait(Lock& lock, Condition condition);

  arrow::Status Park(int64_t segment, const arrow::Buffer& block, int64_t rows);
  arrow::Status Enqueue(Lock& lock, int64_t segment, Parked parked);
  arrow::Status WriteWhatIsDue(Lock& lock);
  arrow::Status Write(Parked parked);
  arrow::Status Append(BlockEncoder& block, int64_t rows);

  const FileEncoding& encoding_;
  const Context& context_;
  const std::stop_token stop_;
  const int64_t memory_budget_;
  Scratch scratch_;

  // Used by the one thread that has set `writing_`.
  BlockOutput& output_;
  BlockBuilder leftovers_;
  std::unique_ptr<BlockEncoder> carrier_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int64_t, Segment> segments_;
  int64_t head_ = 0;
  bool writing_ = false;  // While false, nothing of the head is parked.
  int64_t memory_used_ = 0;
  int64_t disk_used_ = 0;
};

}  // namespace bowshot::files

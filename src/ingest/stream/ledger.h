#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "ingest/stream/protocol.h"

namespace bowshot::stream {

// Holds each frame from its admission until it is durable. An item is what one ingest call gave:
// one or more frames under one offset. Not thread-safe.
class Ledger {
 public:
  // What a frame counts against the budget.
  static int64_t Cost(size_t size) { return static_cast<int64_t>(size) + kFrameOverhead; }

  // Returns the item's offset.
  int64_t Append(Frames item);

  int64_t bytes() const { return bytes_; }
  int64_t items() const { return next_offset_ - durable_items_; }
  int64_t next_offset() const { return next_offset_; }
  int64_t durable_items() const { return durable_items_; }

  // Over all calls.
  int64_t durable_units() const { return durable_units_; }
  int64_t sent_units() const { return sent_units_; }

  // Starts on a new call, from the first unit that is not durable.
  Outcome BeginCall(std::optional<int64_t> resume, const Encoder& encoder);

  const Outstanding& call() const { return call_; }
  size_t unsent_frames() const { return entries_.size() - sent_frames_; }

  // Returns the next unsent frame, which counts as sent from now on. Joinable frames that have
  // piled up become one for good, so that a replay has the same units.
  Frame TakeUnsent(const Encoder& encoder);

  // Takes a count of this call's durable units.
  Outcome Acknowledge(int64_t units);

  // Returns the items that are not durable, the first without its durable units.
  Result<std::vector<Frames>> Unacked(const Encoder& encoder) const;

 private:
  static constexpr int64_t kFrameOverhead = 96;
  static constexpr int64_t kJoinedBytes = 256 << 10;

  struct Entry {
    Frame frame;
    int64_t items_ended;
  };

  void JoinUnsent(const Encoder& encoder);
  void Release(int64_t units);
  Outcome DropDurablePrefix(const Encoder& encoder);

  std::deque<Entry> entries_;
  size_t sent_frames_ = 0;      // Of `entries_`, on this call.
  int64_t durable_prefix_ = 0;  // Units of the first entry.
  int64_t bytes_ = 0;
  int64_t next_offset_ = 0;
  int64_t durable_items_ = 0;
  int64_t durable_units_ = 0;
  int64_t sent_units_ = 0;
  Outstanding call_;
};

}  // namespace bowshot::stream

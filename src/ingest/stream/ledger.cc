#include "ingest/stream/ledger.h"

#include <algorithm>
#include <string>
#include <utility>

namespace bowshot::stream {

int64_t Ledger::Append(Frames item) {
  for (Frame& frame : item) {
    bytes_ += Cost(frame.size);
    entries_.push_back({std::move(frame), 0});
  }
  entries_.back().items_ended = 1;
  return next_offset_++;
}

Outcome Ledger::BeginCall(std::optional<int64_t> resume, const Encoder& encoder) {
  if (resume) {
    if (*resume < durable_units_ || *resume > sent_units_) {
      return Error{Error::Kind::kFatal, "the server would resume at " + std::to_string(*resume) +
                                            ", but " + std::to_string(durable_units_) +
                                            " were acknowledged and " +
                                            std::to_string(sent_units_) + " sent"};
    }
    Release(*resume - durable_units_);
  }
  sent_frames_ = 0;
  call_ = {};
  return DropDurablePrefix(encoder);
}

Frame Ledger::TakeUnsent(const Encoder& encoder) {
  const int64_t first_unit = durable_units_ + call_.units - call_.durable_units;
  if (first_unit == sent_units_) JoinUnsent(encoder);
  const Frame& frame = entries_[sent_frames_++].frame;
  ++call_.messages;
  call_.units += frame.units;
  sent_units_ = std::max(sent_units_, first_unit + frame.units);
  return frame;
}

Outcome Ledger::Acknowledge(int64_t units) {
  if (units > call_.units) {
    return Error{Error::Kind::kFatal, "the server acknowledged " + std::to_string(units) +
                                          ", but only " + std::to_string(call_.units) +
                                          " were sent"};
  }
  if (units > call_.durable_units) Release(units - std::exchange(call_.durable_units, units));
  return {};
}

Result<std::vector<Frames>> Ledger::Unacked(const Encoder& encoder) const {
  Ledger rest = *this;
  if (Outcome failed = rest.DropDurablePrefix(encoder)) return *failed;
  std::vector<Frames> items;
  Frames item;
  for (Entry& entry : rest.entries_) {
    item.push_back(std::move(entry.frame));
    if (entry.items_ended > 0) items.push_back(std::exchange(item, {}));
  }
  return items;
}

void Ledger::JoinUnsent(const Encoder& encoder) {
  const auto first = entries_.begin() + static_cast<std::ptrdiff_t>(sent_frames_);
  Frames frames;
  int64_t bytes = 0;
  int64_t items = 0;
  for (auto entry = first; entry != entries_.end() && entry->frame.joinable; ++entry) {
    if (bytes + Cost(entry->frame.size) > kJoinedBytes) break;
    bytes += Cost(entry->frame.size);
    items += entry->items_ended;
    frames.push_back(entry->frame);
  }
  std::optional<Frame> joined = frames.size() > 1 ? encoder.Join(frames) : std::nullopt;
  if (!joined) return;
  bytes_ += Cost(joined->size) - bytes;
  *first = {std::move(*joined), items};
  entries_.erase(first + 1, first + std::ssize(frames));
}

void Ledger::Release(int64_t units) {
  durable_units_ += units;
  durable_prefix_ += units;
  while (!entries_.empty() && entries_.front().frame.units <= durable_prefix_) {
    const Entry& first = entries_.front();
    durable_prefix_ -= first.frame.units;
    bytes_ -= Cost(first.frame.size);
    durable_items_ += first.items_ended;
    if (sent_frames_ > 0) --sent_frames_;
    entries_.pop_front();
  }
}

Outcome Ledger::DropDurablePrefix(const Encoder& encoder) {
  if (durable_prefix_ == 0) return {};
  Result<Frames> dropped = encoder.DropUnits(entries_.front().frame, durable_prefix_);
  if (const auto* error = std::get_if<Error>(&dropped)) return *error;
  int64_t items_ended = entries_.front().items_ended;
  bytes_ -= Cost(entries_.front().frame.size);
  entries_.pop_front();
  for (auto& rest = std::get<Frames>(dropped); !rest.empty(); rest.pop_back()) {
    bytes_ += Cost(rest.back().size);
    entries_.push_front({std::move(rest.back()), std::exchange(items_ended, 0)});
  }
  durable_prefix_ = 0;
  return {};
}

}  // namespace bowshot::stream

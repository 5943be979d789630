#include "ingest/stream/stream.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ingest/stream/supervisor.h"

namespace bowshot::stream {
namespace {

Error Misuse(std::string message) { return {Error::Kind::kMisuse, std::move(message)}; }

int64_t CostOf(const Frames& frames) {
  int64_t bytes = 0;
  for (const Frame& frame : frames) bytes += Ledger::Cost(frame.size);
  return bytes;
}

}  // namespace

Stream::Stream(Protocol protocol, Settings settings)
    : state_{std::move(protocol), std::move(settings)},
      on_stop_(state_.settings.stop, [this] { Cancel(); }) {}

Stream::~Stream() { Cancel(); }

Outcome Stream::Start() {
  Lock lock(state_.mutex);
  if (thread_.joinable()) {
    if (!state_.end) return Misuse("the stream is still open");
    thread_.join();  // It has let go of the mutex for the last time.
  }
  closing_ = state_.opened = state_.ending = false;
  state_.cancelled = state_.settings.stop.stop_requested();
  state_.interrupt = {};
  state_.end.reset();
  thread_ = std::jthread([this] { Supervise(state_); });
  state_.changed.wait(lock, [&] { return state_.opened || state_.end; });
  return state_.opened ? Outcome() : state_.end;
}

Result<int64_t> Stream::Ingest(int64_t estimate, const std::function<Result<Frames>()>& encode) {
  const int64_t reserved = std::min(Ledger::Cost(estimate), max_bytes());
  Lock lock(state_.mutex);
  if (Outcome refused = Reserve(lock, reserved)) return *refused;

  Result<Frames> encoded;
  {
    // The reservation ends here even if `encode` throws.
    const auto release = [&](Stream*) {
      lock.lock();
      reserved_bytes_ -= reserved;
      --reserved_items_;
      if (!waiting_.empty()) state_.changed.notify_all();
    };
    const std::unique_ptr<Stream, decltype(release)> reservation(this, release);
    lock.unlock();
    encoded = encode();
  }
  if (const auto* error = std::get_if<Error>(&encoded)) return *error;

  const int64_t bytes = CostOf(std::get<Frames>(encoded));
  if (bytes > max_bytes()) {
    return Misuse("a batch of " + std::to_string(bytes) + " bytes exceeds the stream's buffer of " +
                  std::to_string(max_bytes()));
  }
  if (Outcome refused = Refusal()) return *refused;
  if (state_.ledger.bytes() + reserved_bytes_ + bytes > max_bytes()) {
    if (Outcome refused = Reserve(lock, bytes)) return *refused;
    reserved_bytes_ -= bytes;
    --reserved_items_;
  }
  state_.OfferWork();
  return state_.ledger.Append(std::get<Frames>(std::move(encoded)));
}

Outcome Stream::WaitForOffset(int64_t offset) {
  Lock lock(state_.mutex);
  if (offset < 0 || offset >= state_.ledger.next_offset()) {
    return Misuse("nothing was ingested at offset " + std::to_string(offset));
  }
  return AwaitItems(lock, offset + 1);
}

Outcome Stream::Flush() {
  Lock lock(state_.mutex);
  return AwaitItems(lock, state_.ledger.next_offset());
}

Outcome Stream::Close() {
  Lock lock(state_.mutex);
  closing_ = true;
  state_.changed.notify_all();
  AwaitItems(lock, state_.ledger.next_offset());
  state_.ending = true;
  state_.Alert();
  state_.changed.wait(lock, [&] { return state_.end.has_value(); });
  // Acks that came during the drain count, and a failure after the last ack does not.
  if (state_.ledger.items() == 0) return {};
  return state_.end->kind == Error::Kind::kMisuse ? Timeout("an ack") : state_.end;
}

void Stream::Abort() {
  Cancel();
  Lock lock(state_.mutex);
  state_.changed.wait(lock, [&] { return state_.end.has_value(); });
}

Result<std::vector<Frames>> Stream::Unacked() {
  const Lock lock(state_.mutex);
  if (!state_.end) return Misuse("the stream is still open");
  return state_.ledger.Unacked(*state_.protocol.encoder);
}

Stream::Units Stream::units() {
  const Lock lock(state_.mutex);
  return {state_.ledger.durable_units(), state_.ledger.sent_units()};
}

Outcome Stream::Refusal() const {
  if (state_.end || !closing_) return state_.end;
  return Misuse("the stream is closed");
}

Outcome Stream::Reserve(Lock& lock, int64_t bytes) {
  const auto fits = [&] {
    return state_.ledger.bytes() + reserved_bytes_ + bytes <= max_bytes() &&
           state_.ledger.items() + reserved_items_ < state_.settings.max_items;
  };
  if (!waiting_.empty() || !fits()) {
    waiting_.push_back(&lock);
    const bool in_time = state_.changed.wait_for(lock, state_.settings.flush_timeout, [&] {
      return closing_ || state_.end || (waiting_.front() == &lock && fits());
    });
    std::erase(waiting_, &lock);
    if (!waiting_.empty()) state_.changed.notify_all();
    if (!in_time) return Timeout("room in the stream's buffer");
  }
  if (Outcome refused = Refusal()) return refused;
  reserved_bytes_ += bytes;
  ++reserved_items_;
  return {};
}

Outcome Stream::AwaitItems(Lock& lock, int64_t count) {
  const auto durable = [&] { return state_.ledger.durable_items() >= count; };
  state_.changed.wait_for(lock, state_.settings.flush_timeout,
                          [&] { return durable() || state_.end; });
  if (durable()) return {};
  return state_.end ? state_.end : Timeout("an ack");
}

Error Stream::Timeout(const char* what) const {
  return {Error::Kind::kRetryable,
          "waited " + std::to_string(state_.settings.flush_timeout.count()) + " ms for " + what};
}

void Stream::Cancel() {
  const Lock lock(state_.mutex);
  state_.cancelled = true;
  state_.Alert();
}

}  // namespace bowshot::stream

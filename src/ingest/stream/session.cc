#include "ingest/stream/session.h"

#include <algorithm>
#include <string>

namespace bowshot::stream {
namespace {

class Session {
 public:
  Session(State& state, Wire& wire, std::unique_lock<std::mutex>& lock)
      : state_(state), ledger_(state.ledger), wire_(wire), lock_(lock) {}

  Outcome Run() {
    while (!state_.cancelled) {
      const Clock::time_point now = Clock::now();
      const bool pause_over = phase_ == Phase::kPaused && (!AwaitsAck() || now >= Deadline());
      if (pause_over || (state_.ending && phase_ != Phase::kDraining)) {
        phase_ = Phase::kDraining;
        phase_end_ = now + state_.settings.drain;
      }
      if (now >= Deadline()) return phase_ == Phase::kDraining ? Outcome() : AckTimeout();

      const Wire::Event event = Step(now);
      if (std::holds_alternative<Wire::Sent>(event)) sending_ = false;
      if (const auto* ended = std::get_if<Wire::Ended>(&event)) return Conclude(ended->error);
      if (const auto* received = std::get_if<Wire::Received>(&event)) {
        if (Outcome failed = Apply(received->message)) return failed;
      }
    }
    return {};
  }

 private:
  enum class Phase {
    kActive,
    kPaused,    // The server asked for a new call. Waits for the acks of what was sent.
    kDraining,  // Half-closes after the frame in flight, and takes late acks.
  };

  bool AwaitsAck() const { return ledger_.call().durable_units < ledger_.call().units; }

  Clock::time_point Deadline() const {
    if (phase_ == Phase::kDraining || !AwaitsAck()) return phase_end_;
    return std::min(phase_end_, silent_since_ + state_.settings.ack_timeout);
  }

  Error AckTimeout() const {
    return {Error::Kind::kRetryable, "the server acknowledged nothing for " +
                                         std::to_string(state_.settings.ack_timeout.count()) +
                                         " ms"};
  }

  // Starts what can be started, and waits for the next event.
  Wire::Event Step(Clock::time_point now) {
    const bool active = phase_ == Phase::kActive;
    const bool half_close = phase_ == Phase::kDraining && !sending_ && !half_closed_;
    const bool may_send = !sending_ && (active || (promised_more_ && phase_ == Phase::kPaused));
    const int64_t offset = ledger_.call().messages;
    std::optional<Frame> frame;
    if (may_send && ledger_.unsent_frames() > 0) {
      if (!AwaitsAck()) silent_since_ = now;
      frame = ledger_.TakeUnsent(*state_.protocol.encoder);
      promised_more_ = active && ledger_.unsent_frames() > 0;
      sending_ = true;
    }
    half_closed_ |= half_close;
    state_.wants_work = active && !sending_;
    const Clock::time_point deadline = Deadline();

    lock_.unlock();
    if (frame) wire_.Send(state_.protocol.encoder->Stamp(*frame, offset), *frame, promised_more_);
    if (half_close) wire_.CloseSend();
    Wire::Event event = wire_.Next(deadline);
    lock_.lock();
    state_.wants_work = false;
    return event;
  }

  Outcome Apply(std::string_view message) {
    const Result<Ack> read = state_.protocol.read_ack(message, ledger_.call());
    if (const auto* error = std::get_if<Error>(&read)) return *error;
    const Ack& ack = std::get<Ack>(read);
    if (ack.durable_units > ledger_.call().durable_units) {
      if (Outcome failed = ledger_.Acknowledge(ack.durable_units)) return failed;
      silent_since_ = Clock::now();
      state_.changed.notify_all();
    }
    if (ack.close_after && phase_ != Phase::kDraining) Pause(*ack.close_after);
    return {};
  }

  void Pause(Duration close_after) {
    const Settings& settings = state_.settings;
    // The drain must fit in the server's grace too.
    const Duration wait = std::clamp(close_after - settings.drain, Duration(0),
                                     settings.max_pause.value_or(std::chrono::hours(24)));
    phase_ = Phase::kPaused;
    phase_end_ = std::min(phase_end_, Clock::now() + wait);
  }

  Outcome Conclude(const Outcome& error) const {
    if (error && error->kind != Error::Kind::kRetryable) {
      return Error{Error::Kind::kFatal, error->message};
    }
    if (phase_ != Phase::kActive) return {};
    return error.value_or(Error{Error::Kind::kRetryable, "the server ended the stream"});
  }

  State& state_;
  Ledger& ledger_;
  Wire& wire_;
  std::unique_lock<std::mutex>& lock_;

  Phase phase_ = Phase::kActive;
  Clock::time_point phase_end_ = Clock::time_point::max();
  Clock::time_point silent_since_;  // Time without anything to acknowledge is not counted.
  bool sending_ = false;
  bool promised_more_ = false;
  bool half_closed_ = false;
};

}  // namespace

Outcome RunSession(State& state, Wire& wire, std::unique_lock<std::mutex>& lock) {
  return Session(state, wire, lock).Run();
}

}  // namespace bowshot::stream

#include "ingest/stream/supervisor.h"

#include <algorithm>
#include <random>
#include <string>

#include "ingest/stream/session.h"

namespace bowshot::stream {
namespace {

class Supervisor {
 public:
  explicit Supervisor(State& state) : state_(state), settings_(state.settings) {}

  void Run() {
    Outcome end;
    while (!end && !Stopping()) end = Recover(Call());
    if (!end) {
      end = state_.cancelled ? Error{Error::Kind::kCancelled, "the stream was stopped"}
                             : Error{Error::Kind::kMisuse, "the stream is closed"};
    }
    state_.end = std::move(end);
    state_.changed.notify_all();
  }

 private:
  bool Stopping() const { return state_.ending || state_.cancelled; }

  // Opens one call and runs it to its end.
  Outcome Call() {
    const OpenRequest request{state_.ledger.durable_units(),
                              Clock::now() + settings_.connect_timeout,
                              state_.interrupt.get_token()};
    healthy_ = false;
    lock_.unlock();
    Result<Opened> result = state_.protocol.open(request);
    lock_.lock();
    if (const auto* error = std::get_if<Error>(&result)) return *error;

    auto& [wire, resume] = std::get<Opened>(result);
    const Clock::time_point start = Clock::now();
    Outcome outcome = state_.ledger.BeginCall(resume, *state_.protocol.encoder);
    if (!outcome) {
      renewed_credentials_ = false;
      state_.opened = true;
      state_.wire = wire.get();
      state_.changed.notify_all();
      outcome = RunSession(state_, *wire, lock_);
      state_.wire = nullptr;
    }
    // A server that accepts calls and then fails them must use the retries up.
    healthy_ = state_.ledger.durable_units() > request.durable_units ||
               Clock::now() - start >= settings_.healthy_after;
    lock_.unlock();
    wire.reset();
    lock_.lock();
    return outcome;
  }

  // Waits until the next call is due, or returns why there will be none.
  Outcome Recover(const Outcome& failure) {
    if (failure && failure->kind == Error::Kind::kFatal) return failure;
    if (Stopping()) return {};
    if (healthy_) failures_ = 0;
    if (failure && failure->kind == Error::Kind::kRejected) {
      if (!std::exchange(renewed_credentials_, true)) return {};
      return Error{Error::Kind::kFatal, failure->message};
    }
    const std::string cause = failure ? failure->message : "the server asked for a new stream";
    if (!settings_.recovery) return Error{Error::Kind::kRetryable, cause};
    if (failure && ++failures_ > settings_.retries) {
      return Error{
          Error::Kind::kRetryable,
          cause + (failures_ > 1 ? " (tried " + std::to_string(failures_) + " times)" : "")};
    }
    const Duration wait = !failure && healthy_ ? Duration(0) : Backoff();
    Log(cause + "; connecting again in " + std::to_string(wait.count()) + " ms");
    state_.changed.wait_for(lock_, wait, [&] { return Stopping(); });
    return {};
  }

  // Doubles with each failure. The jitter keeps a server's clients from returning all at once.
  Duration Backoff() {
    const Duration longest = std::max(settings_.backoff, settings_.max_backoff);
    const int doublings = std::clamp(failures_ - 1, 0, 20);
    const int64_t ceiling = std::min(settings_.backoff * (1 << doublings), longest).count();
    return Duration(std::uniform_int_distribution<int64_t>(ceiling / 2, ceiling)(random_));
  }

  void Log(const std::string& message) {
    if (!settings_.log) return;
    lock_.unlock();
    settings_.log(message);
    lock_.lock();
  }

  State& state_;
  const Settings& settings_;
  std::unique_lock<std::mutex> lock_{state_.mutex};
  std::minstd_rand random_{std::random_device()()};
  int failures_ = 0;
  bool healthy_ = false;  // Of the last call.
  bool renewed_credentials_ = false;
};

}  // namespace

void Supervise(State& state) { Supervisor(state).Run(); }

}  // namespace bowshot::stream

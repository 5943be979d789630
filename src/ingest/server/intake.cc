#include "ingest/server/intake.h"

#include <utility>

#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "core/strings.h"
#include "ingest/wire/names.h"

namespace bowshot::server {

arrow::Result<std::shared_ptr<arrow::Buffer>> Intake::Receive() {
  constexpr std::chrono::milliseconds kIdle(50);
  constexpr std::chrono::seconds kFirstMessage(30);
  constexpr int64_t kSmallBytes = 64 << 10;
  ReleasePermit();
  if (!log_) {
    if (!call_.Await(kFirstMessage)) return arrow::Status::IOError("the client has sent nothing");
    return call_.Receive();
  }
  ARROW_RETURN_NOT_OK(shared_.tables.WaitForRoom(shared_.draining));
  // gRPC takes a whole message only once it is asked for one. An idle stream gives its permit back
  // while it waits, so each stream can hold one message beyond the permits. A stream of small
  // messages is idle at once, or a few that trickle would keep all permits from the others.
  shared_.permits.acquire();
  if (!call_.Await(sends_little_ ? std::chrono::milliseconds(0) : kIdle)) {
    shared_.permits.release();
    while (!call_.Await(std::chrono::hours(1))) {
    }
    shared_.permits.acquire();
  }
  has_permit_ = true;
  ARROW_ASSIGN_OR_RAISE(auto message, call_.Receive());
  sends_little_ = message && message->size() < kSmallBytes;
  return message;
}

void Intake::ReleasePermit() {
  if (std::exchange(has_permit_, false)) shared_.permits.release();
}

arrow::Result<std::optional<int64_t>> Intake::Attach(TableLog& log, const arrow::Schema& sent) {
  ARROW_ASSIGN_OR_RAISE(conformer_, Conformer::Bind(sent, log.schema()));
  const std::string producer = call_.Header(wire::kProducerHeader);
  const int64_t known = ParseInteger(call_.Header(wire::kDurableHeader)).value_or(-1);
  const bool well_formed = producer.size() == wire::kProducerDigits && known >= 0 &&
                           known < int64_t{1} << 62 &&
                           producer.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!producer.empty() && !well_formed)
    return arrow::Status::Invalid("the producer's headers are malformed");
  ARROW_ASSIGN_OR_RAISE(lease_, log.Attach(producer, known));
  log_ = &log;
  return producer.empty() ? std::nullopt : std::optional(lease_.units);
}

void Intake::Acknowledge(Acknowledgement acknowledgement) {
  acknowledger_ = std::thread(
      [this, acknowledgement = std::move(acknowledgement)] { KeepAcknowledging(acknowledgement); });
}

arrow::Status Intake::Store(const arrow::RecordBatch& batch, int64_t units, int64_t offset) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, conformer_->Apply(batch));
  ARROW_ASSIGN_OR_RAISE(const int64_t position, log_->Append(*rows, units, lease_));
  {
    const std::lock_guard lock(mutex_);
    ARROW_RETURN_NOT_OK(failure_);
    stored_ = {offset, stored_.rows + batch.num_rows()};
    position_ = position;
  }
  changed_.notify_one();
  return shared_.tables.Appended(*log_);
}

void Intake::KeepAcknowledging(const Acknowledgement& acknowledgement) {
  Mark durable;
  int64_t synced = 0;
  bool rotated = false;
  std::unique_lock lock(mutex_);
  while (failure_.ok()) {
    const bool woken = changed_.wait(lock, rotated ? std::stop_token() : shared_.draining,
                                     [&] { return position_ > synced || finishing_; });
    const bool rotate = !rotated && shared_.draining.stop_requested();
    if (woken && position_ == synced) return;
    const bool advanced = position_ > synced;
    durable = stored_;
    synced = position_;
    lock.unlock();
    arrow::Status status = log_->Sync(synced);
    // The client waits for this acknowledgement, and may send nothing that would wake the receiver.
    if (!status.ok()) call_.Cancel();
    for (const bool rotation : {false, true}) {
      const std::string message =
          status.ok() && (rotation ? rotate : advanced) ? acknowledgement(durable, rotation) : "";
      if (!message.empty()) status = call_.Send(message);
    }
    rotated = rotated || rotate;
    lock.lock();
    failure_ = status;
  }
}

arrow::Status Intake::Finish() {
  ReleasePermit();
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_one();
  if (acknowledger_.joinable()) acknowledger_.join();
  return failure_;
}

}  // namespace bowshot::server

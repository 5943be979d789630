#include "ingest/client/core_bridge.h"

#include <algorithm>

#include <arrow/buffer.h>

#include "core/error.h"

namespace bowshot::ingest {
namespace {

// From this size on, malloc would return the pages to the system and fault them in again.
constexpr size_t kLeastPooled = 32 << 10;

arrow::Result<stream::Settings> SettingsOf(const StreamOptions& options, int64_t max_items) {
  const stream::Duration zero(0);
  if (options.max_buffered_bytes <= 0 || max_items <= 0) {
    return UsageError("a stream's limits must be above 0");
  }
  if (std::min({options.connect_timeout, options.ack_timeout, options.flush_timeout}) <= zero) {
    return UsageError("a stream's timeouts must be above 0");
  }
  if (options.recovery_retries < 0 || options.recovery_backoff < zero ||
      options.max_pause.value_or(zero) < zero) {
    return UsageError("a stream's retries, back-off and pause cannot be negative");
  }
  // A longer time is as good as forever, and could overflow a deadline.
  const auto capped = [](stream::Duration time) {
    return std::min<stream::Duration>(time, std::chrono::years(10));
  };
  return stream::Settings{
      .max_bytes = options.max_buffered_bytes,
      .max_items = max_items,
      .recovery = options.recovery,
      .retries = options.recovery_retries,
      .backoff = capped(options.recovery_backoff),
      .max_backoff = capped(options.max_recovery_backoff),
      .connect_timeout = capped(options.connect_timeout),
      .ack_timeout = capped(options.ack_timeout),
      .flush_timeout = capped(options.flush_timeout),
      .max_pause = options.max_pause ? std::optional(capped(*options.max_pause)) : std::nullopt,
      .stop = options.stop,
      .log = options.log};
}

}  // namespace

arrow::Status ToStatus(const stream::Outcome& outcome) {
  if (!outcome) return arrow::Status::OK();
  switch (outcome->kind) {
    case stream::Error::Kind::kRetryable:
      return arrow::Status::IOError(outcome->message);
    case stream::Error::Kind::kCancelled:
      return arrow::Status::Cancelled(outcome->message);
    default:
      return arrow::Status::Invalid(outcome->message);
  }
}

stream::Error BadAck(std::string_view why) {
  return {stream::Error::Kind::kFatal, "the server sent a bad ack: " + std::string(why)};
}

arrow::Result<stream::Frame> NewFrame(size_t size, int64_t units,
                                      const std::function<void(char*)>& write) {
  std::shared_ptr<char> data;
  if (size < kLeastPooled) {
    const auto bytes = std::make_shared_for_overwrite<char[]>(size);
    data = {bytes, bytes.get()};
  } else {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size));
    data = {buffer, buffer->mutable_data_as<char>()};
  }
  write(data.get());
  return stream::Frame{std::move(data), size, units};
}

arrow::Result<std::unique_ptr<stream::Stream>> OpenCore(Destination destination,
                                                        ProtocolParts parts,
                                                        const StreamOptions& options,
                                                        int64_t max_items) {
  ARROW_ASSIGN_OR_RAISE(auto settings, SettingsOf(options, max_items));
  ARROW_ASSIGN_OR_RAISE(auto dialer,
                        Dialer::For(std::move(destination), std::move(parts.handshake)));
  stream::Protocol protocol{std::move(parts.encoder), parts.read_ack,
                            std::bind_front(&Dialer::Open, std::move(dialer))};
  auto core = std::make_unique<stream::Stream>(std::move(protocol), std::move(settings));
  ARROW_RETURN_NOT_OK(ToStatus(core->Start()));
  return core;
}

Stream::Stream(std::unique_ptr<stream::Stream> core) : core_(std::move(core)) {}

Stream::~Stream() = default;

arrow::Status Stream::WaitForOffset(int64_t offset) {
  return ToStatus(core_->WaitForOffset(offset));
}

arrow::Status Stream::Flush() { return ToStatus(core_->Flush()); }

arrow::Status Stream::Close() { return ToStatus(core_->Close()); }

void Stream::Abort() { core_->Abort(); }

arrow::Status Stream::Recreate() { return ToStatus(core_->Start()); }

Stream::Counts Stream::counts() const {
  const auto [durable, sent] = core_->units();
  return {durable, sent - durable};
}

}  // namespace bowshot::ingest

#include "ingest/client/grpc_call.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <utility>

#include <grpc/byte_buffer_reader.h>
#include <grpc/credentials.h>
#include <grpc/grpc.h>

#include "ingest/wire/names.h"
#include "ingest/wire/schema_mismatch.h"

namespace bowshot::ingest {
namespace {

using stream::Error;

// Below this, a copy is cheaper than a slice that shares the frame.
constexpr size_t kLeastShared = 4096;

constexpr auto kCodeNames = std::to_array<std::string_view>(
    {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
     "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED",
     "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});

Error::Kind KindOf(grpc_status_code code) {
  switch (code) {
    case GRPC_STATUS_UNAUTHENTICATED:
    case GRPC_STATUS_PERMISSION_DENIED:
      return Error::Kind::kRejected;
    case GRPC_STATUS_INVALID_ARGUMENT:
    case GRPC_STATUS_OUT_OF_RANGE:
    case GRPC_STATUS_UNIMPLEMENTED:
    case GRPC_STATUS_NOT_FOUND:
      return Error::Kind::kFatal;
    default:
      return Error::Kind::kRetryable;
  }
}

std::string_view View(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

grpc_slice Copy(std::string_view first, std::string_view second = {}) {
  grpc_slice slice = grpc_slice_malloc(first.size() + second.size());
  auto* out = reinterpret_cast<char*>(GRPC_SLICE_START_PTR(slice));
  std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), out));
  return slice;
}

// gRPC may hold the bytes past the end of the send, so the slice is one of their owners.
grpc_slice Share(const stream::Frame& frame) {
  using Owner = std::shared_ptr<const char>;
  return grpc_slice_new_with_user_data(
      const_cast<char*>(frame.data.get()), frame.size,
      [](void* owner) { delete static_cast<Owner*>(owner); }, new Owner(frame.data));
}

gpr_timespec ToTimespec(stream::Clock::time_point deadline) {
  if (deadline == stream::Clock::time_point::max()) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds left = deadline - stream::Clock::now();
  return gpr_time_from_nanos(std::max<int64_t>(left.count(), 0), GPR_TIMESPAN);
}

grpc_arg Argument(const char* key, int value) {
  return {GRPC_ARG_INTEGER, const_cast<char*>(key), {.integer = value}};
}

grpc_channel* NewChannel(const CallRequest& request) {
  // Never shut down: that would end gRPC's threads only to start them for the next call.
  static std::once_flag once;
  std::call_once(once, grpc_init);

  std::array arguments = {
      grpc_arg{GRPC_ARG_STRING,
               const_cast<char*>(GRPC_ARG_PRIMARY_USER_AGENT_STRING),
               {.string = const_cast<char*>("bowshot/" BOWSHOT_VERSION)}},
      // The stream does its own retries and back-off, and each starts with a new connection.
      Argument(GRPC_ARG_ENABLE_RETRIES, 0),
      Argument(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
      Argument(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
      Argument(GRPC_ARG_ENABLE_HTTP_PROXY, request.use_proxy),
      Argument(GRPC_ARG_ENABLE_CHANNELZ, 0),
      // Only acks come back, so the receive window needs no probing.
      Argument(GRPC_ARG_HTTP2_BDP_PROBE, 0),
  };
  const grpc_channel_args all{arguments.size(), arguments.data()};
  const std::string& trusted = request.trusted_certificates;
  grpc_channel_credentials* credentials =
      request.tls ? grpc_ssl_credentials_create(trusted.empty() ? nullptr : trusted.c_str(),
                                                nullptr, nullptr, nullptr)
                  : grpc_insecure_credentials_create();
  // The scheme keeps a host named "unix" from being taken for one.
  grpc_channel* channel =
      grpc_channel_create(("dns:///" + request.address).c_str(), credentials, &all);
  grpc_channel_credentials_release(credentials);
  return channel;
}

class Call final : public stream::Wire {
 public:
  explicit Call(CallRequest request)
      : secrets_(std::move(request.secrets)),
        channel_(NewChannel(request)),
        queue_(grpc_completion_queue_create_for_next(nullptr)),
        call_(grpc_channel_create_call(
            channel_, nullptr, GRPC_PROPAGATE_DEFAULTS, queue_,
            grpc_slice_from_static_buffer(request.method.data(), request.method.size()), nullptr,
            gpr_inf_future(GPR_CLOCK_REALTIME), nullptr)) {
    for (const auto& [name, value] : request.headers) headers_.push_back({Copy(name), Copy(value)});
    grpc_op send{.op = GRPC_OP_SEND_INITIAL_METADATA};
    send.data.send_initial_metadata.count = headers_.size();
    send.data.send_initial_metadata.metadata = headers_.data();
    Start(send, kOther);
    grpc_op receive{.op = GRPC_OP_RECV_INITIAL_METADATA};
    receive.data.recv_initial_metadata.recv_initial_metadata = &response_headers_;
    Start(receive, kOther);
    StartRead();
  }

  ~Call() override {
    grpc_call_cancel(call_, nullptr);
    grpc_completion_queue_shutdown(queue_);
    while (Poll(stream::Clock::time_point::max()).type != GRPC_QUEUE_SHUTDOWN) {
    }
    grpc_byte_buffer_destroy(incoming_);
    grpc_byte_buffer_destroy(outgoing_);
    grpc_metadata_array_destroy(&response_headers_);
    grpc_metadata_array_destroy(&trailers_);
    grpc_slice_unref(status_message_);
    grpc_call_unref(call_);
    for (const grpc_metadata& header : headers_) {
      grpc_slice_unref(header.key);
      grpc_slice_unref(header.value);
    }
    grpc_completion_queue_destroy(queue_);
    grpc_channel_destroy(channel_);
  }

  void Send(std::string_view head, const stream::Frame& frame, bool more) override {
    const bool share = frame.size >= kLeastShared;
    std::array slices = {share ? Copy(head) : Copy(head, frame.bytes()),
                         share ? Share(frame) : grpc_empty_slice()};
    outgoing_ = grpc_raw_byte_buffer_create(slices.data(), share ? 2 : 1);
    for (const grpc_slice& slice : slices) grpc_slice_unref(slice);
    grpc_op op{.op = GRPC_OP_SEND_MESSAGE, .flags = more && !share ? GRPC_WRITE_BUFFER_HINT : 0};
    op.data.send_message.send_message = outgoing_;
    Start(op, kSend);
  }

  void CloseSend() override { Start({.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT}, kOther); }

  Event Next(stream::Clock::time_point deadline) override {
    while (true) {
      const grpc_event event = Poll(deadline);
      if (event.type != GRPC_OP_COMPLETE || event.tag == &tags_[kWake]) return Idle{};
      if (event.tag == &tags_[kStatus]) return Ended{Status()};
      if (event.tag == &tags_[kSend]) {
        grpc_byte_buffer_destroy(std::exchange(outgoing_, nullptr));
        if (event.success) return Sent{};  // If not, the status will say why.
      } else if (event.tag == &tags_[kRead]) {
        if (incoming_) return TakeMessage();
        StartStatus();  // Only now, so that no ack before an error is lost.
      }
    }
  }

  // An empty batch completes at once.
  void Wake() override { grpc_call_start_batch(call_, nullptr, 0, &tags_[kWake], nullptr); }

 private:
  enum Tag { kSend, kRead, kStatus, kWake, kOther, kTagCount };

  void Start(const grpc_op& op, Tag tag) {
    if (grpc_call_start_batch(call_, &op, 1, &tags_[tag], nullptr) != GRPC_CALL_OK) {
      grpc_call_cancel_with_status(call_, GRPC_STATUS_INTERNAL, "gRPC refused an operation",
                                   nullptr);
    }
  }

  grpc_event Poll(stream::Clock::time_point deadline) {
    return grpc_completion_queue_next(queue_, ToTimespec(deadline), nullptr);
  }

  void StartRead() {
    grpc_op op{.op = GRPC_OP_RECV_MESSAGE};
    op.data.recv_message.recv_message = &incoming_;
    Start(op, kRead);
  }

  void StartStatus() {
    grpc_op op{.op = GRPC_OP_RECV_STATUS_ON_CLIENT};
    op.data.recv_status_on_client = {&trailers_, &status_code_, &status_message_, nullptr};
    Start(op, kStatus);
  }

  Received TakeMessage() {
    Received received;
    grpc_byte_buffer_reader reader;
    if (grpc_byte_buffer_reader_init(&reader, incoming_)) {
      for (grpc_slice* slice = nullptr; grpc_byte_buffer_reader_peek(&reader, &slice);) {
        received.message += View(*slice);
      }
      grpc_byte_buffer_reader_destroy(&reader);
    }
    grpc_byte_buffer_destroy(std::exchange(incoming_, nullptr));
    StartRead();
    return received;
  }

  stream::Outcome Status() const {
    if (status_code_ == GRPC_STATUS_OK) return {};
    const auto code = static_cast<size_t>(status_code_);
    std::string message(kCodeNames[code < kCodeNames.size() ? code : size_t{GRPC_STATUS_UNKNOWN}]);
    message.append(": ").append(View(status_message_));
    for (const grpc_metadata& trailer : std::span(trailers_.metadata, trailers_.count)) {
      if (View(trailer.key) != wire::kStatusDetailsTrailer) continue;
      const std::string_view causes = wire::ParseSchemaMismatch(View(trailer.value));
      if (message.find(causes) == std::string::npos) message.append(" (").append(causes) += ')';
    }
    return Error{KindOf(status_code_), Printable(std::move(message))};
  }

  // The words are the server's: they may repeat a secret, or hold terminal escapes.
  std::string Printable(std::string message) const {
    for (const std::string& secret : secrets_) {
      for (size_t at = 0; (at = message.find(secret, at)) != std::string::npos; at += 3) {
        message.replace(at, secret.size(), "***");
      }
    }
    std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return message;
  }

  const std::vector<std::string> secrets_;
  grpc_channel* const channel_;
  grpc_completion_queue* const queue_;
  grpc_call* const call_;
  std::array<char, kTagCount> tags_{};  // Only their addresses matter.

  // gRPC uses each of these until its operation completes.
  std::vector<grpc_metadata> headers_;
  grpc_metadata_array response_headers_{};
  grpc_metadata_array trailers_{};
  grpc_byte_buffer* incoming_ = nullptr;
  grpc_byte_buffer* outgoing_ = nullptr;
  grpc_status_code status_code_ = GRPC_STATUS_UNKNOWN;
  grpc_slice status_message_ = grpc_empty_slice();
};

}  // namespace

std::unique_ptr<stream::Wire> StartCall(CallRequest request) {
  return std::make_unique<Call>(std::move(request));
}

}  // namespace bowshot::ingest

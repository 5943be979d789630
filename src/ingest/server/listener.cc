#include "ingest/server/listener.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <mutex>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/compression.h>
#include <grpc/credentials.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include "core/error.h"
#include "ingest/wire/names.h"

namespace bowshot::server {
namespace {

std::string_view View(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

grpc_slice Borrow(std::string_view text) {
  return grpc_slice_from_static_buffer(text.data(), text.size());
}

gpr_timespec Never() { return gpr_inf_future(GPR_CLOCK_MONOTONIC); }

arrow::Status Gone() { return arrow::Status::Cancelled("the client is gone"); }

class GrpcCall final : public Call {
 public:
  GrpcCall() {
    grpc_call_details_init(&details_);
    grpc_metadata_array_init(&headers_);
  }
  GrpcCall(const GrpcCall&) = delete;
  GrpcCall& operator=(const GrpcCall&) = delete;

  ~GrpcCall() override {
    if (call_) {
      if (!finished_) Cancel();
      if (state_ == State::kAsked)
        grpc_completion_queue_pluck(queue_, static_cast<void*>(&received_), Never(), nullptr);
      if (received_) grpc_byte_buffer_destroy(received_);
      grpc_call_unref(call_);
    }
    grpc_metadata_array_destroy(&headers_);
    grpc_call_details_destroy(&details_);
    grpc_completion_queue_shutdown(queue_);
    grpc_completion_queue_destroy(queue_);
  }

  bool Request(grpc_server* server, grpc_completion_queue* arrivals) {
    return grpc_server_request_call(server, &call_, &details_, &headers_, queue_, arrivals, this) ==
               GRPC_CALL_OK &&
           grpc_completion_queue_pluck(arrivals, this, Never(), nullptr).success != 0;
  }

  std::string_view method() const override { return View(details_.method); }

  std::string Header(std::string_view name) const override {
    for (const grpc_metadata& header : std::span(headers_.metadata, headers_.count)) {
      if (View(header.key) == name) return std::string(View(header.value));
    }
    return "";
  }

  bool Await(std::chrono::microseconds patience) override {
    return AwaitUntil(gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                   gpr_time_from_micros(patience.count(), GPR_TIMESPAN)));
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Receive() override {
    AwaitUntil(Never());
    if (state_ == State::kFailed) return Gone();
    state_ = State::kIdle;
    const std::unique_ptr<grpc_byte_buffer, void (*)(grpc_byte_buffer*)> message(
        std::exchange(received_, nullptr), grpc_byte_buffer_destroy);
    if (!message) return nullptr;
    const auto size = static_cast<int64_t>(grpc_byte_buffer_length(message.get()));
    const int64_t gap = -size & 63;
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> whole,
                          arrow::AllocateBuffer(gap + size));
    uint8_t* out = whole->mutable_data() + gap;
    grpc_byte_buffer_reader reader;
    grpc_byte_buffer_reader_init(&reader, message.get());
    for (grpc_slice* slice = nullptr; grpc_byte_buffer_reader_peek(&reader, &slice) != 0;)
      out = std::ranges::copy(View(*slice), out).out;
    grpc_byte_buffer_reader_destroy(&reader);
    return arrow::SliceBuffer(whole, gap);
  }

  arrow::Status SendHeaders() override {
    headers_sent_ = true;
    return Run(std::array{grpc_op{.op = GRPC_OP_SEND_INITIAL_METADATA}});
  }

  arrow::Status Send(std::string_view message) override {
    grpc_slice slice = grpc_slice_from_copied_buffer(message.data(), message.size());
    grpc_op op{.op = GRPC_OP_SEND_MESSAGE};
    op.data.send_message.send_message = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    arrow::Status status = Run(std::array{op});
    grpc_byte_buffer_destroy(op.data.send_message.send_message);
    return status;
  }

  void Finish(int code, const std::string& message, const std::string& details) override {
    if (!headers_sent_) ARROW_UNUSED(SendHeaders());
    grpc_slice text = grpc_slice_from_copied_buffer(message.data(), message.size());
    grpc_metadata trailer{.key = Borrow(wire::kStatusDetailsTrailer),
                          .value = grpc_slice_from_copied_buffer(details.data(), details.size())};
    int cancelled = 0;
    std::array<grpc_op, 2> ops = {
        {{.op = GRPC_OP_SEND_STATUS_FROM_SERVER}, {.op = GRPC_OP_RECV_CLOSE_ON_SERVER}}};
    ops[0].data.send_status_from_server = {details.empty() ? size_t{0} : 1, &trailer,
                                           static_cast<grpc_status_code>(code), &text};
    ops[1].data.recv_close_on_server.cancelled = &cancelled;
    finished_ = Run(ops).ok();
    grpc_slice_unref(text);
    grpc_slice_unref(trailer.value);
  }

  void Cancel() override {
    grpc_call_cancel_with_status(call_, GRPC_STATUS_UNAVAILABLE, "the server ended the call",
                                 nullptr);
  }

 private:
  enum class State { kIdle, kAsked, kArrived, kFailed };

  bool AwaitUntil(gpr_timespec deadline) {
    if (state_ == State::kIdle) {
      grpc_op op{.op = GRPC_OP_RECV_MESSAGE};
      op.data.recv_message.recv_message = &received_;
      state_ = grpc_call_start_batch(call_, &op, 1, static_cast<void*>(&received_), nullptr) ==
                       GRPC_CALL_OK
                   ? State::kAsked
                   : State::kFailed;
    }
    if (state_ != State::kAsked) return true;
    const grpc_event event =
        grpc_completion_queue_pluck(queue_, static_cast<void*>(&received_), deadline, nullptr);
    if (event.type == GRPC_QUEUE_TIMEOUT) return false;
    state_ = event.success != 0 ? State::kArrived : State::kFailed;
    return true;
  }

  arrow::Status Run(std::span<const grpc_op> ops) {
    void* tag = &ops;
    const bool done =
        grpc_call_start_batch(call_, ops.data(), ops.size(), tag, nullptr) == GRPC_CALL_OK &&
        grpc_completion_queue_pluck(queue_, tag, Never(), nullptr).success != 0;
    return done ? arrow::Status::OK() : Gone();
  }

  grpc_completion_queue* const queue_ = grpc_completion_queue_create_for_pluck(nullptr);
  grpc_call* call_ = nullptr;
  grpc_call_details details_{};
  grpc_metadata_array headers_{};
  grpc_byte_buffer* received_ = nullptr;
  State state_ = State::kIdle;
  bool headers_sent_ = false;
  bool finished_ = false;
};

arrow::Result<std::string> ReadPem(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return SystemError("reading " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

class GrpcListener final : public Listener {
 public:
  GrpcListener() = default;
  GrpcListener(const GrpcListener&) = delete;
  GrpcListener& operator=(const GrpcListener&) = delete;

  ~GrpcListener() override {
    if (started_) {
      Close();
      grpc_server_cancel_all_calls(server_);
      grpc_completion_queue_pluck(arrivals_, this, Never(), nullptr);
    }
    grpc_server_destroy(server_);
    grpc_completion_queue_shutdown(arrivals_);
    grpc_completion_queue_destroy(arrivals_);
  }

  arrow::Status Start(const Settings& settings) {
    grpc_init();
    arrivals_ = grpc_completion_queue_create_for_pluck(nullptr);
    server_ = CreateServer(settings);
    grpc_server_register_completion_queue(server_, arrivals_, nullptr);
    ARROW_ASSIGN_OR_RAISE(grpc_server_credentials * credentials, CredentialsOf(settings));
    port_ = grpc_server_add_http2_port(server_, settings.listen.ToString().c_str(), credentials);
    grpc_server_credentials_release(credentials);
    if (port_ == 0) {
      return arrow::Status::IOError(
          "cannot listen on ", settings.listen.ToString(),
          settings.certificate.empty() ? "" : " with that certificate and key");
    }
    grpc_server_start(server_);
    started_ = true;
    return arrow::Status::OK();
  }

  int port() const override { return port_; }

  std::unique_ptr<Call> Accept() override {
    auto call = std::make_unique<GrpcCall>();
    return call->Request(server_, arrivals_) ? std::move(call) : nullptr;
  }

  void Close() override {
    std::call_once(closed_, [this] { grpc_server_shutdown_and_notify(server_, arrivals_, this); });
  }

 private:
  static grpc_server* CreateServer(const Settings& settings) {
    // What a client may send ahead is fixed, so that all streams together stay in the budget.
    const auto window = static_cast<int>(
        std::clamp<int64_t>(settings.memory / 4 / settings.max_streams, 64 << 10, 8 << 20));
    const std::pair<const char*, int> values[] = {
        {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, wire::kMaxMessageBytes},
        // gRPC would expand a compressed message whole, and only then compare it with the limit.
        {GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE},
        {GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0},
        {GRPC_ARG_HTTP2_BDP_PROBE, 0},
        {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, window},
        {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20},
        {GRPC_ARG_MAX_CONCURRENT_STREAMS, 2 * settings.max_streams},
        {GRPC_ARG_ALLOW_REUSEPORT, 0},
        {GRPC_ARG_KEEPALIVE_TIME_MS, 60'000},
        {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
        {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000},
    };
    std::vector<grpc_arg> list;
    for (const auto& [key, value] : values)
      list.push_back(
          {.type = GRPC_ARG_INTEGER, .key = const_cast<char*>(key), .value = {.integer = value}});
    const grpc_channel_args arguments{list.size(), list.data()};
    return grpc_server_create(&arguments, nullptr);
  }

  static arrow::Result<grpc_server_credentials*> CredentialsOf(const Settings& settings) {
    if (settings.certificate.empty()) return grpc_insecure_server_credentials_create();
    ARROW_ASSIGN_OR_RAISE(const std::string key, ReadPem(settings.private_key));
    ARROW_ASSIGN_OR_RAISE(const std::string chain, ReadPem(settings.certificate));
    grpc_ssl_pem_key_cert_pair pair{key.c_str(), chain.c_str()};
    return grpc_ssl_server_credentials_create(nullptr, &pair, 1, /*force_client_auth=*/0, nullptr);
  }

  grpc_completion_queue* arrivals_ = nullptr;
  grpc_server* server_ = nullptr;
  int port_ = 0;
  bool started_ = false;
  std::once_flag closed_;
};

}  // namespace

arrow::Result<std::unique_ptr<Listener>> Listener::Open(const Settings& settings) {
  auto listener = std::make_unique<GrpcListener>();
  ARROW_RETURN_NOT_OK(listener->Start(settings));
  return listener;
}

}  // namespace bowshot::server

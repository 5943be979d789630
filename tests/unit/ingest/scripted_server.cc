#include "ingest/scripted_server.h"

#include <stdexcept>

#include <grpc/byte_buffer_reader.h>
#include <grpc/credentials.h>
#include <grpc/grpc.h>

namespace bowshot {
namespace {

std::string Text(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

grpc_slice Borrow(std::string_view text) {
  return grpc_slice_from_static_buffer(text.data(), text.size());
}

// Only one operation is ever pending.
void Await(grpc_completion_queue* queue) {
  const gpr_timespec minute = gpr_time_from_seconds(60, GPR_TIMESPAN);
  if (grpc_completion_queue_next(queue, minute, nullptr).type != GRPC_OP_COMPLETE) {
    throw std::runtime_error("the client did not do what the script expects");
  }
}

class Call final : public ScriptedCall {
 public:
  Call(grpc_server* server, grpc_completion_queue* queue) : queue_(queue) {
    grpc_call_details details;
    grpc_call_details_init(&details);
    grpc_metadata_array metadata{};
    grpc_server_request_call(server, &call_, &details, &metadata, queue, queue, this);
    Await(queue);
    method = Text(details.method);
    for (size_t i = 0; i < metadata.count; ++i) {
      headers[Text(metadata.metadata[i].key)] = Text(metadata.metadata[i].value);
    }
    grpc_metadata_array_destroy(&metadata);
    grpc_call_details_destroy(&details);
    Run({.op = GRPC_OP_SEND_INITIAL_METADATA});
  }

  ~Call() override { grpc_call_unref(call_); }

  std::optional<std::string> Read() override {
    grpc_byte_buffer* buffer = nullptr;
    grpc_op op{.op = GRPC_OP_RECV_MESSAGE};
    op.data.recv_message.recv_message = &buffer;
    Run(op);
    if (!buffer) return std::nullopt;
    grpc_byte_buffer_reader reader;
    grpc_byte_buffer_reader_init(&reader, buffer);
    const grpc_slice whole = grpc_byte_buffer_reader_readall(&reader);
    std::string message = Text(whole);
    grpc_slice_unref(whole);
    grpc_byte_buffer_destroy(buffer);
    return message;
  }

  void Write(std::string_view message) override {
    grpc_slice slice = grpc_slice_from_copied_buffer(message.data(), message.size());
    grpc_byte_buffer* buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_op op{.op = GRPC_OP_SEND_MESSAGE};
    op.data.send_message.send_message = buffer;
    Run(op);
    grpc_byte_buffer_destroy(buffer);
    grpc_slice_unref(slice);
  }

  void Finish(grpc_status_code code, std::string_view message, std::string_view details) override {
    grpc_slice text = grpc_slice_from_copied_buffer(message.data(), message.size());
    grpc_metadata trailer{Borrow("grpc-status-details-bin"), Borrow(details)};
    grpc_op op{.op = GRPC_OP_SEND_STATUS_FROM_SERVER};
    op.data.send_status_from_server = {details.empty() ? 0U : 1U, &trailer, code, &text};
    Run(op);
    grpc_slice_unref(text);
  }

 private:
  void Run(const grpc_op& op) {
    if (grpc_call_start_batch(call_, &op, 1, this, nullptr) != GRPC_CALL_OK) {
      throw std::runtime_error("gRPC refused a step of the script");
    }
    Await(queue_);
  }

  grpc_completion_queue* const queue_;
  grpc_call* call_ = nullptr;
};

class Server final : public ScriptedServer {
 public:
  Server() {
    grpc_init();
    queue_ = grpc_completion_queue_create_for_next(nullptr);
    grpc_arg limit{GRPC_ARG_INTEGER,
                   const_cast<char*>(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH),
                   {.integer = 10 << 20}};
    const grpc_channel_args arguments{1, &limit};
    server_ = grpc_server_create(&arguments, nullptr);
    grpc_server_register_completion_queue(server_, queue_, nullptr);
    grpc_server_credentials* plain = grpc_insecure_server_credentials_create();
    address =
        "127.0.0.1:" + std::to_string(grpc_server_add_http2_port(server_, "127.0.0.1:0", plain));
    grpc_server_credentials_release(plain);
    grpc_server_start(server_);
  }

  ~Server() override {
    grpc_server_shutdown_and_notify(server_, queue_, this);
    grpc_server_cancel_all_calls(server_);
    Await(queue_);
    grpc_server_destroy(server_);
    grpc_completion_queue_destroy(queue_);
  }

  std::unique_ptr<ScriptedCall> Accept() override {
    return std::make_unique<Call>(server_, queue_);
  }

 private:
  grpc_completion_queue* queue_;
  grpc_server* server_;
};

}  // namespace

std::unique_ptr<ScriptedServer> ScriptedServer::Start() { return std::make_unique<Server>(); }

}  // namespace bowshot

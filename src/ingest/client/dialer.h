#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "bowshot/ingest.h"
#include "ingest/client/grpc_call.h"
#include "ingest/client/oauth.h"
#include "ingest/stream/protocol.h"

namespace bowshot::ingest {

// How a call of one protocol begins: the client sends one message, and the server one.
struct Handshake {
  std::string_view method;
  std::string greeting;
  // Checks the server's message, and returns its resume count if it has one.
  arrow::Result<std::optional<int64_t>> (*read_ready)(std::string_view message) = nullptr;
};

// Opens the calls of one producer. Not thread-safe.
class Dialer {
 public:
  // Checks the destination, and connects to nothing yet.
  static arrow::Result<std::shared_ptr<Dialer>> For(Destination destination, Handshake handshake);

  stream::Result<stream::Opened> Open(const stream::OpenRequest& request);

 private:
  Dialer() = default;

  stream::Result<CallRequest> Prepare(const stream::OpenRequest& request);
  stream::Result<std::string> Greet(stream::Wire& call, const stream::OpenRequest& request);
  stream::Error Refused(stream::Error error);

  Destination destination_;
  Handshake handshake_;
  std::string producer_;
  std::string trusted_certificates_;
  std::unique_ptr<TokenSource> tokens_;  // Null without OAuth.
};

}  // namespace bowshot::ingest

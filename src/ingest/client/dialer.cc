#include "ingest/client/dialer.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "ingest/client/address.h"
#include "ingest/wire/names.h"

namespace bowshot::ingest {
namespace {

using stream::Error;

// A shorter header value is no credential, and masking it would garble messages.
constexpr size_t kShortestSecret = 6;
constexpr std::string_view kNeedsTls = "credentials go only over TLS, or to a loopback address";

bool IsHeaderValue(std::string_view value) {
  return std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; });
}

// The messages leave the header out, since a misplaced secret may be any part of it.
stream::Outcome CheckHeader(std::string_view name, std::string_view value) {
  const auto legal = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || !std::ranges::all_of(name, legal) || name.starts_with("grpc-")) {
    return Error{Error::Kind::kFatal,
                 "a header's name takes letters, digits, '-', '_' and '.', and no leading grpc-"};
  }
  if (!name.ends_with("-bin") && !IsHeaderValue(value)) {
    return Error{Error::Kind::kFatal, "a header's value or a token is not printable ASCII"};
  }
  return {};
}

void Replace(Headers& headers, std::string_view name, std::string value) {
  std::erase_if(headers, [&](const auto& header) { return header.first == name; });
  headers.emplace_back(name, std::move(value));
}

arrow::Result<std::string> ReadCertificates(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return SystemError("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  if (text.view().find("-----BEGIN CERTIFICATE-----") == std::string_view::npos) {
    return arrow::Status::Invalid(path, " holds no PEM certificate");
  }
  return std::move(text).str();
}

}  // namespace

arrow::Result<std::shared_ptr<Dialer>> Dialer::For(Destination destination, Handshake handshake) {
  if (!IsAddress(destination.address) || LacksPort(destination.address)) {
    return UsageError("a stream's address must be HOST:PORT");
  }
  if (destination.table.empty() || !IsHeaderValue(destination.table)) {
    return UsageError("a stream's table needs a name in printable ASCII");
  }
  std::shared_ptr<Dialer> dialer(new Dialer);
  if (destination.oauth) {
    if (!destination.tls && !IsLoopback(destination.address)) {
      return UsageError(std::string(kNeedsTls));
    }
    ARROW_ASSIGN_OR_RAISE(dialer->tokens_, TokenSource::For(destination));
  }
  if (!destination.ca_file.empty()) {
    ARROW_ASSIGN_OR_RAISE(dialer->trusted_certificates_, ReadCertificates(destination.ca_file));
  }
  dialer->destination_ = std::move(destination);
  dialer->handshake_ = std::move(handshake);
  dialer->producer_ = RandomHex(wire::kProducerDigits);
  return dialer;
}

stream::Result<stream::Opened> Dialer::Open(const stream::OpenRequest& request) {
  stream::Result<CallRequest> prepared = Prepare(request);
  if (const auto* error = std::get_if<Error>(&prepared)) return *error;
  std::unique_ptr<stream::Wire> call = StartCall(std::get<CallRequest>(std::move(prepared)));
  const stream::Result<std::string> answer = Greet(*call, request);
  if (const auto* error = std::get_if<Error>(&answer)) return Refused(*error);
  const auto resume = handshake_.read_ready(std::get<std::string>(answer));
  if (!resume.ok()) {
    return Error{Error::Kind::kFatal, "the server's first message: " + resume.status().message()};
  }
  return stream::Opened{std::move(call), *resume};
}

stream::Result<CallRequest> Dialer::Prepare(const stream::OpenRequest& request) {
  const bool loopback = IsLoopback(destination_.address);
  CallRequest call{destination_.address, destination_.tls, trusted_certificates_, !loopback,
                   handshake_.method};
  if (destination_.headers) {
    if (const arrow::Status status = destination_.headers().Value(&call.headers); !status.ok()) {
      return Error{status.IsIOError() ? Error::Kind::kRetryable : Error::Kind::kFatal,
                   status.message()};
    }
    for (auto& header : call.headers) header.first = Lower(header.first);
  }
  if (tokens_) {
    const stream::Result<std::string> token = tokens_->Get(request);
    if (const auto* error = std::get_if<Error>(&token)) return *error;
    Replace(call.headers, wire::kAuthorizationHeader, "Bearer " + std::get<std::string>(token));
  }
  for (const auto& [name, value] : call.headers) {
    if (stream::Outcome illegal = CheckHeader(name, value)) return *illegal;
    const bool authorizes = name == wire::kAuthorizationHeader;
    if (authorizes && !call.tls && !loopback) {
      return Error{Error::Kind::kFatal, std::string(kNeedsTls)};
    }
    std::string secret = authorizes ? value.substr(value.find(' ') + 1) : value;
    if (secret.size() >= kShortestSecret && name != wire::kTableHeader) {
      call.secrets.push_back(std::move(secret));
    }
  }
  Replace(call.headers, wire::kTableHeader, destination_.table);
  Replace(call.headers, wire::kProducerHeader, producer_);
  Replace(call.headers, wire::kDurableHeader, std::to_string(request.durable_units));
  return call;
}

stream::Result<std::string> Dialer::Greet(stream::Wire& call, const stream::OpenRequest& request) {
  const std::stop_callback wake(request.stop, [&] { call.Wake(); });
  call.Send(handshake_.greeting, {}, /*more=*/false);
  std::optional<std::string> answer;
  bool sent = false;
  // The answer may be seen before the end of the send, and the next send must follow both.
  while (!sent || !answer) {
    if (request.stop.stop_requested()) return Error{Error::Kind::kCancelled, "stopped"};
    if (stream::Clock::now() >= request.deadline) {
      return Error{Error::Kind::kRetryable, "the server did not accept the stream in time"};
    }
    stream::Wire::Event event = call.Next(request.deadline);
    sent |= std::holds_alternative<stream::Wire::Sent>(event);
    if (auto* received = std::get_if<stream::Wire::Received>(&event); received && !answer) {
      answer = std::move(received->message);
    }
    if (const auto* ended = std::get_if<stream::Wire::Ended>(&event)) {
      return ended->error.value_or(
          Error{Error::Kind::kRetryable, "the server ended the stream before accepting it"});
    }
  }
  return *answer;
}

stream::Error Dialer::Refused(stream::Error error) {
  if (error.kind != Error::Kind::kRejected) return error;
  if (tokens_) tokens_->Forget();
  if (!tokens_ && !destination_.headers) error.kind = Error::Kind::kFatal;
  return error;
}

}  // namespace bowshot::ingest

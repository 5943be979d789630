#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "bowshot/ingest.h"
#include "ingest/stream/protocol.h"

namespace bowshot::ingest {

// Gets tokens for one table with the client-credentials grant. Not thread-safe.
class TokenSource {
 public:
  // `destination` has OAuth credentials. Asks nothing of the server yet.
  static arrow::Result<std::unique_ptr<TokenSource>> For(const Destination& destination);

  // Renews a token that is near its expiry. If that fails, the old one serves while it lasts.
  stream::Result<std::string> Get(const stream::OpenRequest& request);

  void Forget() { expiry_ = {}; }

 private:
  struct Response;

  TokenSource() = default;

  stream::Result<Response> Post(const stream::OpenRequest& request) const;
  stream::Outcome Renew(const stream::OpenRequest& request);

  OAuth oauth_;  // With the token endpoint's full URL.
  bool loopback_ = false;
  std::string ca_file_;
  std::string form_;

  std::string token_;
  stream::Clock::time_point expiry_;
};

}  // namespace bowshot::ingest

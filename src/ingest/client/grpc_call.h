#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bowshot/ingest.h"
#include "ingest/stream/protocol.h"

namespace bowshot::ingest {

struct CallRequest {
  std::string address;
  bool tls = true;
  std::string trusted_certificates;  // PEM. Empty for the system's.
  bool use_proxy = true;             // If the environment names one.
  std::string_view method;           // A constant.
  Headers headers;                   // Legal in gRPC.
  std::vector<std::string> secrets;  // Masked if the server repeats them.
};

// Starts a bidirectional call of byte messages, on a connection of its own. Any failure arrives as
// the Ended event; refused credentials are kRejected.
std::unique_ptr<stream::Wire> StartCall(CallRequest request);

}  // namespace bowshot::ingest

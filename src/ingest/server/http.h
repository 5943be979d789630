#pragma once

#include <memory>

#include <arrow/result.h>

#include "ingest/server/metrics.h"
#include "ingest/server/server.h"

namespace bowshot::server {

// Answers for tokens, /healthz and /metrics on a thread of its own, for as long as it lives.
class HttpEndpoints {
 public:
  static arrow::Result<std::unique_ptr<HttpEndpoints>> Open(const Settings& settings,
                                                            const Metrics& metrics);

  virtual ~HttpEndpoints() = default;
  virtual int port() const = 0;
};

}  // namespace bowshot::server

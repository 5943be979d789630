#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace bowshot::server {

struct Metrics {
  std::atomic<int64_t> streams = 0;
  std::atomic<int64_t> streams_failed = 0;
  std::atomic<int64_t> rows_logged = 0;
  std::atomic<int64_t> syncs = 0;
  std::atomic<int64_t> log_bytes = 0;
  std::atomic<int64_t> loads_published = 0;
  std::atomic<int64_t> publish_failures = 0;
  std::atomic<int64_t> tables_failing = 0;
  std::atomic<bool> draining = false;

  // In Prometheus's text format.
  std::string Text() const;
};

}  // namespace bowshot::server

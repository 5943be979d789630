#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include "ingest/stream/protocol.h"

namespace bowshot::stream {

// bowshot/ingest.h explains most of these, and has their defaults.
struct Settings {
  int64_t max_bytes = 0;
  int64_t max_items = 0;

  bool recovery = true;
  int retries = 0;
  Duration backoff{};
  Duration max_backoff{};

  Duration connect_timeout{};
  Duration ack_timeout{};
  Duration flush_timeout{};
  std::optional<Duration> max_pause;

  Duration drain{500};            // How long a half-closed call may bring late acks.
  Duration healthy_after{15000};  // A call that lasts this long restores the retries.

  std::stop_token stop;
  std::function<void(std::string_view)> log;
};

}  // namespace bowshot::stream

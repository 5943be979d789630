#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

// The ingest server. See docs/serve.md.
namespace bowshot::server {

// A sealed part of a table's log: an Arrow IPC stream.
struct Load {
  std::string table;
  std::string path;
  std::string log_id;  // With `number`, it names these rows for good.
  int64_t number = 0;
};

// Where the rows end up. Thread-safe.
class Destination {
 public:
  virtual ~Destination() = default;

  // Returns the destination's name for a table, given the parts of the client's.
  virtual std::string NameFor(const std::vector<std::string>& parts) const = 0;

  // Returns null if there is no such table.
  virtual arrow::Result<std::shared_ptr<arrow::Schema>> Describe(const std::string& table) = 0;

  // The rows are there once afterwards, even if an earlier call for this load has added them.
  virtual arrow::Status Publish(const Load& load) = 0;
};

struct Address {
  std::string host;
  int port = 0;  // 0 for any that is free.

  static arrow::Result<Address> Parse(std::string_view text);
  bool IsLoopback() const;
  std::string ToString() const;
};

struct Settings {
  Address listen;
  std::optional<Address> http;
  std::string certificate;  // PEM files. Both, or neither.
  std::string private_key;
  std::string client_id;  // Both, or neither.
  std::string client_secret;

  std::string log_folder;
  int64_t publish_bytes = 128 << 20;
  std::chrono::milliseconds publish_age{5000};
  int64_t max_log_bytes = int64_t{4} << 30;
  int64_t memory = 512 << 20;
  int max_streams = 256;
};

// Serves until `stop`, then publishes all that was acknowledged. `say` is called by one thread at
// a time.
arrow::Status Serve(const Settings& settings, Destination& destination, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& say);

}  // namespace bowshot::server

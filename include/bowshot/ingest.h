#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::stream {
class Stream;
}

// Durable streams into Databricks Zerobus Ingest or `bowshot serve`. See docs/ingest.md.
//
// An IOError may pass by itself. Invalid means that the caller or the server refused.
namespace bowshot::ingest {

class FlightEncoder;

using Headers = std::vector<std::pair<std::string, std::string>>;

struct OAuth {
  std::string url;  // Of the workspace. Tokens come from its /oidc/v1/token.
  std::string client_id;
  std::string client_secret;
};

struct Destination {
  std::string address;  // HOST:PORT
  std::string table;
  bool tls = true;      // Without it, credentials go only to a loopback address.
  std::string ca_file;  // PEM certificates to trust in place of the system's.
  std::optional<OAuth> oauth;
  // Asked before each connection, on the stream's thread. Must not throw.
  std::function<arrow::Result<Headers>()> headers;
};

struct StreamOptions {
  using Duration = std::chrono::milliseconds;

  int64_t max_buffered_bytes = 64 << 20;  // Of what is not yet durable.

  bool recovery = true;              // Without it, the stream ends with its first connection.
  int recovery_retries = 4;          // Failed connections in a row. Any progress restores them.
  Duration recovery_backoff{2'000};  // Doubles with each failure, and is jittered.
  Duration max_recovery_backoff{30'000};

  Duration connect_timeout{15'000};   // For one attempt: token, connection and handshake.
  Duration ack_timeout{60'000};       // Without progress, while something awaits an ack.
  Duration flush_timeout{300'000};    // For any one wait of a caller.
  std::optional<Duration> max_pause;  // For acks, once the server has asked for a new connection.

  std::stop_token stop;                       // Ends the stream at once.
  std::function<void(std::string_view)> log;  // Told of each reconnection, on the stream's thread.
};

struct ArrowOptions {
  enum class Compression { kNone, kLz4, kZstd };

  StreamOptions stream;
  int64_t max_inflight_batches = 1'000;
  Compression compression = Compression::kNone;
};

struct RecordOptions {
  StreamOptions stream;
  int64_t max_inflight_requests = 1'000'000;
  // Single records that wait to be sent share a request, and become durable together.
  bool join_records = true;
};

// What all streams have. Each Ingest call copies its data, blocks while the buffer is full, and
// returns an offset, counted from 0. Thread-safe, but for Recreate(). Destroying a stream without
// Close() abandons what is not durable.
class Stream {
 public:
  // Rows of an Arrow stream, or requests of a record stream.
  struct Counts {
    int64_t durable = 0;
    int64_t in_doubt = 0;  // Sent and not acknowledged.
  };

  virtual ~Stream();

  // These return once the offset, or all that was ingested so far, is durable.
  arrow::Status WaitForOffset(int64_t offset);
  arrow::Status Flush();

  // Flushes and ends the stream. Succeeds if and only if everything is durable. May be repeated.
  arrow::Status Close();

  // Ends the stream without waiting for acks.
  void Abort();

  // Opens a closed or failed stream again, and sends what is not durable. Offsets stay valid.
  arrow::Status Recreate();

  Counts counts() const;

 protected:
  explicit Stream(std::unique_ptr<stream::Stream> core);

  const std::unique_ptr<stream::Stream> core_;
};

// Record batches over Arrow Flight. Dictionaries and views are sent as plain values.
class ArrowStream final : public Stream {
 public:
  static arrow::Result<std::unique_ptr<ArrowStream>> Open(Destination destination,
                                                          std::shared_ptr<arrow::Schema> schema,
                                                          const ArrowOptions& options = {});

  arrow::Result<int64_t> Ingest(const std::shared_ptr<arrow::RecordBatch>& batch);

  // Takes an IPC stream that holds exactly one batch.
  arrow::Result<int64_t> IngestIpc(std::string_view ipc);

  // The rows that are not durable, as they are sent. Only for a closed or failed stream.
  arrow::Result<arrow::RecordBatchVector> UnackedBatches() const;

 private:
  ArrowStream(std::unique_ptr<stream::Stream> core, std::shared_ptr<const FlightEncoder> encoder);

  const std::shared_ptr<const FlightEncoder> encoder_;
};

// JSON objects or serialised protobuf messages, one for each row.
class RecordStream final : public Stream {
 public:
  static arrow::Result<std::unique_ptr<RecordStream>> OpenJson(Destination destination,
                                                               const RecordOptions& options = {});

  // `descriptor` is the records' DescriptorProto, serialised.
  static arrow::Result<std::unique_ptr<RecordStream>> OpenProto(Destination destination,
                                                                std::string_view descriptor,
                                                                const RecordOptions& options = {});

  arrow::Result<int64_t> Ingest(std::string_view record);

  // The records become durable together.
  arrow::Result<int64_t> IngestBatch(std::span<const std::string_view> records);

  // The records of each request that is not durable. Only for a closed or failed stream.
  arrow::Result<std::vector<std::vector<std::string>>> UnackedBatches() const;

 private:
  RecordStream(std::unique_ptr<stream::Stream> core, bool json, bool join);

  arrow::Result<int64_t> Send(std::span<const std::string_view> records, bool batch);

  const bool json_;
  const bool join_;
};

}  // namespace bowshot::ingest

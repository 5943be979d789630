#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <arrow/result.h>
#include <arrow/util/io_util.h>

#include "ingest/server/log_files.h"
#include "ingest/server/log_record.h"
#include "ingest/server/metrics.h"
#include "ingest/server/server.h"

namespace bowshot::server {

// One table's rows, from their arrival until they are published. Thread-safe.
class TableLog {
 public:
  using Clock = std::chrono::steady_clock;

  // One call's right to add a producer's rows. A later call of that producer ends it.
  struct Lease {
    std::string producer;  // Empty for a client that names none.
    int64_t epoch = 0;
    int64_t units = 0;
  };

  TableLog(std::filesystem::path folder, Recovered recovered, Metrics& metrics);

  const std::string& client_name() const { return client_name_; }
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  // Returns once the lease's units are durable. `known` is the count that the client has.
  arrow::Result<Lease> Attach(const std::string& producer, int64_t known);

  // Adds a batch of the table's schema, and returns the position to give Sync().
  arrow::Result<int64_t> Append(const arrow::RecordBatch& batch, int64_t units, Lease& lease);

  // Returns once all up to `position` is durable. Callers that overlap share one fsync.
  arrow::Status Sync(int64_t position);

  // Closes the segment that is being written, if it has `bytes` or began before `begun`. Returns
  // whether it did.
  arrow::Result<bool> Seal(int64_t bytes, Clock::time_point begun);

  // When the segment that is being written began.
  std::optional<Clock::time_point> open_since() const;

  // These two are for one thread. The oldest sealed segment stays so until it is forgotten.
  std::optional<Load> Oldest() const;
  arrow::Status ForgetOldest();

 private:
  struct Producer {
    int64_t epoch = 0;
    int64_t units = 0;
  };

  arrow::Status OpenSegment();
  arrow::Status Write(const Record& record);
  arrow::Status Break(const arrow::Status& cause);
  void ForgetIdleProducer();

  const std::filesystem::path folder_;
  const std::string client_name_;
  const std::shared_ptr<arrow::Schema> schema_;
  Metrics& metrics_;

  mutable std::mutex mutex_;
  std::condition_variable synced_changed_;
  LogState stored_;
  std::map<std::string, Producer> producers_;
  int64_t epochs_ = 0;
  std::deque<Segment> sealed_;
  Segment open_;
  arrow::internal::FileDescriptor file_;
  Clock::time_point opened_;
  int64_t written_ = 0;  // Positions count records.
  int64_t synced_ = 0;
  bool syncing_ = false;
  arrow::Status broken_;  // After a failed fsync, nothing tells what the disk holds.
};

}  // namespace bowshot::server

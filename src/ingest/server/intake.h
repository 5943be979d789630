#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <semaphore>
#include <stop_token>
#include <string>
#include <thread>

#include "ingest/server/conform.h"
#include "ingest/server/listener.h"
#include "ingest/server/tables.h"

namespace bowshot::server {

// How long a client has, once it is asked to, to move to another call.
inline constexpr int64_t kRotationMs = 2000;

// What all calls share.
struct Shared {
  Tables& tables;
  // One for each message that may be on its way into the log at once.
  std::counting_semaphore<> permits;
  std::stop_token draining;
};

// How far a call has come, in the protocol's terms.
struct Mark {
  int64_t offset = -1;
  int64_t rows = 0;
};

// The part of a call that both protocols share: it takes messages within the budget, logs rows,
// and acknowledges them from a thread of its own once they are durable.
class Intake {
 public:
  // Returns the message that says so, or nothing for a client that reads none. With `rotate`, the
  // message asks the client to move on.
  using Acknowledgement = std::function<std::string(const Mark& durable, bool rotate)>;

  Intake(Call& call, Shared& shared) : call_(call), shared_(shared) {}
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake() { ARROW_UNUSED(Finish()); }

  Call& call() const { return call_; }
  Tables& tables() const { return shared_.tables; }

  // Returns null at the end. The message counts against the budget until the next call.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Receive();

  // Joins a table. Returns the units to resume from, if the client has named its producer.
  arrow::Result<std::optional<int64_t>> Attach(TableLog& log, const arrow::Schema& sent);

  // Call after Attach(), and after the last Send() of the caller's own.
  void Acknowledge(Acknowledgement acknowledgement);

  arrow::Status Store(const arrow::RecordBatch& batch, int64_t units, int64_t offset);

  // Returns once all that was stored is durable and acknowledged.
  arrow::Status Finish();

 private:
  void KeepAcknowledging(const Acknowledgement& acknowledgement);
  void ReleasePermit();

  Call& call_;
  Shared& shared_;
  TableLog* log_ = nullptr;
  TableLog::Lease lease_;
  std::optional<Conformer> conformer_;
  bool has_permit_ = false;
  bool sends_little_ = false;  // By its last message.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Mark stored_;
  int64_t position_ = 0;
  bool finishing_ = false;
  arrow::Status failure_;
  std::thread acknowledger_;
};

arrow::Status ServePut(Intake& intake);
arrow::Status ServeRecords(Intake& intake);

}  // namespace bowshot::server

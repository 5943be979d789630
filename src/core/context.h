#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "bowshot/job.h"
#include "core/options.h"

namespace bowshot {

class ConnectionPool;
class WorkerSlots;

// What the streams of one replication share. Each is empty for a lone copy.
struct Commons {
  ConnectionPool* connections = nullptr;
  WorkerSlots* slots = nullptr;
  std::string_view run_id;
};

// A file that a run writes beside its target, such as its rejected rows. Destroying it
// unpublished discards it.
class SideFile {
 public:
  virtual ~SideFile() = default;
  virtual arrow::Status Publish() = 0;
};

// What every part of one run shares: its budget, its cancellation and its voice. Outlives all
// sources and sinks of the run. Thread-safe.
class Context {
 public:
  explicit Context(Job job = {}, Monitor monitor = {}, Commons commons = {});

  const Job& job() const { return job_; }
  const Commons& commons() const { return commons_; }
  const Options& options() const { return options_; }

  int threads() const { return threads_; }
  // All that one worker may hold, reader and writer together.
  int64_t worker_memory() const { return worker_memory_; }
  // The Arrow bytes that a reader aims at for one batch. A larger row goes alone.
  int64_t batch_bytes() const;
  // The Arrow bytes that an ordered source aims at for one split.
  int64_t segment_bytes() const { return worker_memory_ / 2; }

  // Fires when the caller stops the run or a worker fails. Whatever blocks must wake on it,
  // through a std::stop_callback or a wait that takes it. Ask again for each wait or reader:
  // a run that starts over has a new token. Discarding staged data ignores it.
  std::stop_token stop() const;
  arrow::Status CheckStop() const;
  void RequestStop();
  // Gives the run a new token, unless the caller has stopped it.
  void Rearm();

  // Tells the user something, once however often it is repeated.
  void Notice(std::string_view message);
  void Debug(std::string_view message);
  void ReportProgress(const Progress& progress);

  // Adds to a figure of the closing summary, such as "bytes written". Takes a lock.
  void Count(std::string_view what, int64_t amount);
  std::map<std::string, int64_t> counts() const;

  // Returns the side file of this name, calling `make` for the first caller that asks.
  arrow::Result<std::shared_ptr<SideFile>> Side(
      std::string_view name, const std::function<arrow::Result<std::shared_ptr<SideFile>>()>& make);
  arrow::Status PublishSideFiles();

  // Forgets the figures and the side files, before rows begin to move.
  void BeginAttempt();

  // Has `secret` masked in every later message. A backstop: never put one in a message.
  void AddSecret(std::string secret);
  arrow::Status Redact(const arrow::Status& status) const;

 private:
  std::string Masked(std::string_view message) const;

  const Job job_;
  const Monitor monitor_;
  const Commons commons_;
  const Options options_;
  const int threads_;
  const int64_t worker_memory_;

  mutable std::mutex mutex_;
  std::stop_source stop_;
  std::vector<std::string> secrets_;
  std::map<std::string, int64_t> counts_;

  std::mutex side_mutex_;
  std::map<std::string, std::shared_ptr<SideFile>, std::less<>> side_files_;

  std::mutex monitor_mutex_;
  std::vector<std::string> noticed_;

  // Last, since it may fire at once and uses the members above.
  std::stop_callback<std::function<void()>> forward_stop_;
};

}  // namespace bowshot

#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include <arrow/util/io_util.h>

#include "ingest/server/metrics.h"
#include "ingest/server/server.h"
#include "ingest/server/table_log.h"

namespace bowshot::server {

using Say = std::function<void(std::string_view)>;

// The logs of all tables, and their way to the destination. Thread-safe.
class Tables {
 public:
  Tables(const Settings& settings, Destination& destination, Metrics& metrics, Say say);

  // Takes the log folder for this process, and recovers what is in it.
  arrow::Status Open();

  // Returns the table of a client's name. One that does not exist is created from `first`, or is a
  // KeyError if that is null.
  arrow::Result<TableLog*> Find(const std::string& name,
                                const std::shared_ptr<arrow::Schema>& first);

  // Blocks while the log is as large as it may be.
  arrow::Status WaitForRoom(const std::stop_token& stop);

  // Call after each Append().
  arrow::Status Appended(TableLog& log);

  // Publishes segments as they become due, until `stop`.
  void KeepPublishing(const std::stop_token& stop);

  // Publishes everything. Call when nothing else is running.
  arrow::Status PublishAll();

 private:
  struct Entry {
    std::unique_ptr<TableLog> log;
    int failures = 0;  // In a row. These two are the publisher's.
    TableLog::Clock::time_point retry_at;
  };

  TableLog* Known(const std::string& table);
  arrow::Result<TableLog*> Create(const std::string& table, const std::string& name,
                                  const std::shared_ptr<arrow::Schema>& first);
  std::vector<Entry*> Entries();
  arrow::Result<bool> PublishOldest(Entry& entry);
  void NoteOutcome(Entry& entry, const arrow::Status& status);

  const Settings& settings_;
  Destination& destination_;
  Metrics& metrics_;
  const Say say_;
  arrow::internal::FileDescriptor folder_lock_;

  std::mutex creation_mutex_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Entry> entries_;  // By the destination's name. None is ever removed.
  bool work_ = false;
};

}  // namespace bowshot::server

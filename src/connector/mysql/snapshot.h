#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/mysql/connection.h"

namespace bowshot::mysql {

// Opens a connection that can only read.
arrow::Result<std::unique_ptr<Connection>> OpenForReading(const Endpoint& endpoint,
                                                          Context& context);

// Connections that all see one InnoDB table as it was at the same moment. Thread-safe.
//
// MySQL cannot hand a snapshot from one session to another. So `coordinator` keeps writers away
// from the table for as long as the others take to begin their transactions.
class SharedSnapshot {
 public:
  // Returns null if the table cannot be locked within a second. `table` is quoted.
  static arrow::Result<std::unique_ptr<SharedSnapshot>> Take(Connection& coordinator,
                                                             const Endpoint& endpoint,
                                                             const std::string& table, int count,
                                                             Context& context);

  // Waits for an idle connection, which comes back when the last pointer to it goes.
  arrow::Result<std::shared_ptr<Connection>> Borrow();

 private:
  explicit SharedSnapshot(Context& context) : context_(context) {}

  Context& context_;
  std::mutex mutex_;
  std::condition_variable_any returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace bowshot::mysql

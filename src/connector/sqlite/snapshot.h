#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/sqlite/connection.h"

namespace bowshot::sqlite {

// Lends connections that all see one state of a file, for a known number of reads. The state is
// that at the first loan, and is let go when the last comes back, so that a load into the same
// file can commit. Thread-safe.
class Snapshot {
 public:
  // At most `width` connections are out at once.
  Snapshot(std::string path, int width, int64_t reads, Context& context);

  // The connection returns when the pointer is destroyed, which must be before the snapshot is.
  arrow::Result<std::shared_ptr<Connection>> Borrow();

 private:
  arrow::Status Pin();
  void Return(Connection* connection);

  const std::string path_;
  const int width_;
  Context& context_;
  std::mutex mutex_;
  int64_t reads_left_;
  std::vector<std::unique_ptr<Connection>> all_;
  std::vector<Connection*> idle_;
};

}  // namespace bowshot::sqlite

#pragma once

#include <memory>
#include <thread>

#include <arrow/status.h>

#include "core/context.h"
#include "core/record_stream.h"
#include "sql/database.h"

namespace bowshot::sql {

// Runs one Loader::Load() on a thread of its own, so that any number of workers can decode while
// the database takes their rows. Destroying it before Finish() aborts the load.
class Feed final : private BatchReader {
 public:
  // The loader is not to be used by anyone else until the feed has ended.
  Feed(Loader& loader, LoadRequest request, const Context& context);
  ~Feed() override;

  // Thread-safe. Blocks while the loader lags, and returns its error if it has failed.
  arrow::Status Push(std::shared_ptr<arrow::RecordBatch> batch);

  // Says that no more will come.
  void Close();
  // Waits for the end of a closed feed.
  arrow::Status Finish();

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override;
  arrow::Status Load(Loader& loader);

  const LoadRequest request_;
  RecordStream queue_;
  bool drained_ = false;
  arrow::Status status_;
  std::jthread thread_;  // Last, since it uses the others.
};

}  // namespace bowshot::sql

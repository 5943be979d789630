#include "sql/feed.h"

#include <exception>
#include <utility>

namespace bowshot::sql {

Feed::Feed(Loader& loader, LoadRequest request, const Context& context)
    : request_(std::move(request)),
      queue_(context.worker_memory() / 8, context.stop()),
      thread_([this, &loader] {
        status_ = Load(loader);
        if (!status_.ok()) queue_.Fail(status_);
      }) {}

Feed::~Feed() { queue_.Fail(arrow::Status::Cancelled("the load was given up")); }

arrow::Status Feed::Push(std::shared_ptr<arrow::RecordBatch> batch) {
  return queue_.Push(std::move(batch));
}

void Feed::Close() { queue_.Close(); }

arrow::Status Feed::Finish() {
  thread_.join();
  return status_;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Feed::Next() {
  ARROW_ASSIGN_OR_RAISE(auto batch, queue_.Pop());
  drained_ = batch == nullptr;
  return batch;
}

arrow::Status Feed::Load(Loader& loader) {
  try {
    ARROW_RETURN_NOT_OK(loader.Load(request_, *this));
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError("loading rows: ", error.what());
  }
  return drained_ ? arrow::Status::OK()
                  : arrow::Status::IOError("the target stopped taking rows before their end");
}

}  // namespace bowshot::sql

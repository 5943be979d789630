#include "connector/sqlite/snapshot.h"

#include <utility>

#include "core/context.h"

namespace bowshot::sqlite {

Snapshot::Snapshot(std::string path, int width, int64_t reads, Context& context)
    : path_(std::move(path)), width_(width), context_(context), reads_left_(reads) {}

arrow::Result<std::shared_ptr<Connection>> Snapshot::Borrow() {
  const std::lock_guard lock(mutex_);
  if (all_.empty()) ARROW_RETURN_NOT_OK(Pin());
  if (idle_.empty()) return arrow::Status::Invalid("more readers of a SQLite table than threads");
  Connection* const connection = idle_.back();
  idle_.pop_back();
  return std::shared_ptr<Connection>(connection, [this](Connection* lent) { Return(lent); });
}

void Snapshot::Return(Connection* connection) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(connection);
  if (--reads_left_ > 0) return;
  idle_.clear();
  all_.clear();
}

// A connection's data_version changes whenever another commits. If a witness sees the same one
// before and after the readers begin, they all began on the same state.
arrow::Status Snapshot::Pin() {
  constexpr int kAttempts = 1000;
  const std::string version = "PRAGMA data_version";
  ARROW_ASSIGN_OR_RAISE(const auto witness,
                        Connection::Open(path_, Connection::Access::kRead, context_));
  std::vector<std::unique_ptr<Connection>> readers(width_);
  for (auto& reader : readers) {
    ARROW_ASSIGN_OR_RAISE(reader, Connection::Open(path_, Connection::Access::kRead, context_));
  }
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    ARROW_RETURN_NOT_OK(context_.CheckStop());
    ARROW_ASSIGN_OR_RAISE(const auto before, witness->Rows(version));
    for (const auto& reader : readers) {
      ARROW_RETURN_NOT_OK(reader->Execute("BEGIN"));
      ARROW_RETURN_NOT_OK(reader->Execute("SELECT 1 FROM sqlite_schema LIMIT 1"));
    }
    ARROW_ASSIGN_OR_RAISE(const auto after, witness->Rows(version));
    if (before == after) {
      all_ = std::move(readers);
      for (const auto& reader : all_) idle_.push_back(reader.get());
      return arrow::Status::OK();
    }
    for (const auto& reader : readers) ARROW_RETURN_NOT_OK(reader->Execute("ROLLBACK"));
  }
  return arrow::Status::IOError(
      "the SQLite file changes too often for several readers to agree on ",
      "one state of it. Use --threads 1.");
}

}  // namespace bowshot::sqlite

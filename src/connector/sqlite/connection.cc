#include "connector/sqlite/connection.h"

#include <algorithm>

#include <sqlite3.h>

#include "core/context.h"
#include "core/error.h"

namespace bowshot::sqlite {

void Closer::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
void Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

arrow::Result<std::unique_ptr<Connection>> Connection::Open(const std::string& path, Access access,
                                                            Context& context) {
  // Counting its memory would make all threads share one mutex. Too late, this has no effect.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

  // A reader may have to roll back the journal of a writer that died, so it too asks to write. A
  // write-protected file still opens.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                    (access == Access::kWrite ? SQLITE_OPEN_CREATE : 0);
  std::unique_ptr<Connection> connection(new Connection(context));
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &handle, flags, nullptr);
  connection->handle_.reset(handle);
  if (code != SQLITE_OK) return Within(path, connection->Error());
  constexpr int kStepsBetweenChecks = 50'000;
  sqlite3_progress_handler(handle, kStepsBetweenChecks, OnProgress, connection.get());
  sqlite3_busy_handler(handle, OnBusy, connection.get());
  if (access == Access::kRead) ARROW_RETURN_NOT_OK(connection->Execute("PRAGMA query_only = 1"));
  return connection;
}

arrow::Result<Statement> Connection::Prepare(const std::string& sql) {
  Arm();
  Statement first;
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(handle(), rest, -1, &prepared, &rest) != SQLITE_OK) return Error();
    Statement next(prepared);
    if (first != nullptr && next != nullptr)
      return UsageError("give one SQL statement, not several");
    if (next != nullptr) first = std::move(next);
  }
  if (first == nullptr) return UsageError("the SQL statement is empty");
  return first;
}

arrow::Result<bool> Connection::Step(sqlite3_stmt* statement) {
  const int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE) return Error();
  return code == SQLITE_ROW;
}

arrow::Result<int64_t> Connection::Execute(const std::string& sql) {
  ARROW_RETURN_NOT_OK(Rows(sql));
  return sqlite3_changes64(handle());
}

arrow::Result<std::vector<std::vector<std::string>>> Connection::Rows(const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const Statement statement, Prepare(sql));
  std::vector<std::vector<std::string>> rows;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const bool more, Step(statement.get()));
    if (!more) return rows;
    auto& row = rows.emplace_back(sqlite3_column_count(statement.get()));
    for (int i = 0; i < std::ssize(row); ++i) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), i));
      if (text != nullptr) row[i] = text;
    }
  }
}

arrow::Result<int64_t> Connection::ExecuteAll(const std::string& sql) {
  Arm();
  const int64_t before = sqlite3_total_changes64(handle());
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) return Error();
  return sqlite3_total_changes64(handle()) - before;
}

void Connection::Arm() {
  stop_ = context_.stop();
  if (stop_.stop_requested()) stop_ = {};
}

arrow::Status Connection::Error() const {
  if (stop_.stop_requested()) return arrow::Status::Cancelled("stopped");
  const auto error = arrow::Status::IOError("SQLite: ", sqlite3_errmsg(handle()));
  return sqlite3_errcode(handle()) == SQLITE_BUSY ? Transient(error) : error;
}

int Connection::OnProgress(void* self) {
  return static_cast<Connection*>(self)->stop_.stop_requested();
}

// SQLite has no lock to block on.
int Connection::OnBusy(void* self, int attempts) {
  constexpr int kAttemptsInTwoSeconds = 110;
  Connection& connection = *static_cast<Connection*>(self);
  if (attempts == kAttemptsInTwoSeconds) {
    connection.context_.Notice("the SQLite file is locked by another program; waiting");
  }
  sqlite3_sleep(std::min(attempts + 1, 20));
  return !connection.context_.stop().stop_requested();
}

}  // namespace bowshot::sqlite

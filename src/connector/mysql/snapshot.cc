#include "connector/mysql/snapshot.h"

#include <utility>

#include "core/context.h"

namespace bowshot::mysql {
namespace {

// Without autocommit InnoDB locks the table too, which also holds off cascading changes.
constexpr std::string_view kBeforeLock =
    "SET autocommit = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1";
constexpr std::string_view kAfterLock =
    "SET autocommit = 1, lock_wait_timeout = DEFAULT, innodb_lock_wait_timeout = DEFAULT";

}  // namespace

arrow::Result<std::unique_ptr<Connection>> OpenForReading(const Endpoint& endpoint,
                                                          Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(endpoint, context));
  ARROW_RETURN_NOT_OK(
      connection->Execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"));
  return connection;
}

arrow::Result<std::unique_ptr<SharedSnapshot>> SharedSnapshot::Take(Connection& coordinator,
                                                                    const Endpoint& endpoint,
                                                                    const std::string& table,
                                                                    int count, Context& context) {
  const auto decline =
      [&](const std::string& reason) -> arrow::Result<std::unique_ptr<SharedSnapshot>> {
    ARROW_RETURN_NOT_OK(context.CheckStop());
    context.Notice("reading " + table + " over one connection: " + reason);
    return nullptr;
  };
  std::unique_ptr<SharedSnapshot> snapshot(new SharedSnapshot(context));
  for (int i = 0; i < count; ++i) {
    auto opened = OpenForReading(endpoint, context);
    if (!opened.ok()) return decline(opened.status().message());
    if ((*opened)->server() != coordinator.server()) return decline("several servers answer");
    snapshot->idle_.push_back(std::move(*opened));
  }

  ARROW_RETURN_NOT_OK(coordinator.Execute(kBeforeLock));
  arrow::Status taken = coordinator.Execute("LOCK TABLES " + table + " READ").status();
  for (const auto& connection : snapshot->idle_) {
    if (taken.ok())
      taken = connection->Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT").status();
  }
  // That this succeeds shows that the session, and so the lock, has lasted.
  ARROW_RETURN_NOT_OK(coordinator.Execute("UNLOCK TABLES"));
  ARROW_RETURN_NOT_OK(coordinator.Execute(kAfterLock));
  if (!taken.ok()) return decline("sharing a snapshot needs a brief lock. " + taken.message());
  return snapshot;
}

arrow::Result<std::shared_ptr<Connection>> SharedSnapshot::Borrow() {
  std::unique_lock lock(mutex_);
  if (!returned_.wait(lock, context_.stop(), [&] { return !idle_.empty(); })) {
    return context_.CheckStop();
  }
  Connection* borrowed = idle_.back().release();
  idle_.pop_back();
  lock.unlock();
  return std::shared_ptr<Connection>(borrowed, [this](Connection* connection) {
    std::unique_ptr<Connection> owned(connection);
    // Whoever lost it is about to stop the run, with a better error than the next user would have.
    if (owned->lost()) return;
    const std::lock_guard guard(mutex_);
    idle_.push_back(std::move(owned));
    returned_.notify_one();
  });
}

}  // namespace bowshot::mysql

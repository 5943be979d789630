#include "sql/control.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "sql/query.h"

namespace bowshot::sql {
namespace {

// Gives a notice unless it is destroyed within a second.
std::jthread NoticeIfSlow(Context& context, std::string message) {
  return std::jthread([&context, message = std::move(message)](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, std::chrono::seconds(1),
                                           [] { return false; });
    if (!done.stop_requested()) context.Notice(message);
  });
}

}  // namespace

arrow::Result<Table> Control::Inspect(const TableName& name, bool lock) {
  if (session_ == nullptr) {
    ARROW_ASSIGN_OR_RAISE(session_, database_.Connect());
  }
  if (lock && !locked_) ARROW_RETURN_NOT_OK(Lock(name));
  return session_->Describe(name);
}

arrow::Status Control::Lock(const TableName& name) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  const std::jthread notice =
      NoticeIfSlow(context_, "waiting for another writer of " + Quote(name.name));
  if (database_.dialect().single_writer) {
    ARROW_RETURN_NOT_OK(session_->Transact(Session::Step::kBegin));
    in_transaction_ = true;
  } else {
    // However two runs spell the table, they must ask for one lock.
    ARROW_ASSIGN_OR_RAISE(const Table table, session_->Describe(name));
    ARROW_RETURN_NOT_OK(session_->Lock(table.name));
  }
  locked_ = true;
  return arrow::Status::OK();
}

arrow::Status Control::Run(const Script& script, Counts& counts) {
  for (const Step& step : script) {
    ARROW_RETURN_NOT_OK(context_.CheckStop());
    const auto updated = counts.find(kRowsUpdated);
    if (updated != counts.end() && updated->second == step.idle_after_updates) continue;
    context_.Debug(step.statement);
    const arrow::Status status = RunStep(step, counts);
    if (status.ok()) continue;
    if (!step.optional) return status;
    context_.Debug("going on without it: " + status.message());
  }
  return arrow::Status::OK();
}

arrow::Status Control::RunStep(const Step& step, Counts& counts) {
  if (step.kind == Step::Kind::kCreate) return session_->Create(step.table, step.columns);
  if (step.kind == Step::Kind::kExecuteAll)
    return Within("--pre-sql", session_->ExecuteAll(step.statement).status());
  if (step.kind == Step::Kind::kBegin) {
    if (std::exchange(in_transaction_, true)) return arrow::Status::OK();
    return session_->Transact(Session::Step::kBegin);
  }
  if (step.kind == Step::Kind::kCommit) {
    ARROW_RETURN_NOT_OK(session_->Transact(Session::Step::kCommit));
    in_transaction_ = false;
    return arrow::Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t changed, session_->Execute(step.statement));
  if (changed > 0 && !step.refusal.empty()) return arrow::Status::Invalid(step.refusal);
  if (changed > 0 && !step.counts.empty()) counts[step.counts] += changed;
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::Scalar>> Control::Value(
    const std::string& select, const std::shared_ptr<arrow::Field>& field) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  context_.Debug(select);
  return QueryValue(*session_, select, field);
}

void Control::Abandon(const Script& cleanup) {
  if (database_.dialect().single_writer) locked_ = false;
  if (RollBackAndRun(cleanup).ok()) return;
  // Closing rolls back too. Staging names are this run's own, so dropping them needs no lock.
  session_.reset();
  locked_ = false;
  if (cleanup.empty()) return;
  arrow::Status status = database_.Connect().Value(&session_);
  if (status.ok()) status = RollBackAndRun(cleanup);
  if (status.ok()) return;
  session_.reset();
  context_.Notice("a staging table may be left for the next run to drop: " + status.message());
}

arrow::Status Control::RollBackAndRun(const Script& cleanup) {
  if (std::exchange(in_transaction_, false)) {
    ARROW_RETURN_NOT_OK(session_->Transact(Session::Step::kRollback));
  }
  for (const Step& step : cleanup) {
    context_.Debug(step.statement);
    ARROW_RETURN_NOT_OK(session_->Execute(step.statement));
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::sql

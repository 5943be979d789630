#include "connector/postgres/snapshot.h"

#include "connector/postgres/dialect.h"
#include "connector/postgres/options.h"
#include "core/context.h"

namespace bowshot::postgres {

using arrow::Status;

// A stream that gives its connection back.
class Snapshot::Lease final : public TupleStream {
 public:
  Lease(Snapshot& snapshot, std::unique_ptr<Connection> connection)
      : snapshot_(snapshot), connection_(std::move(connection)) {}

  ~Lease() override {
    stream_.reset();
    snapshot_.Release(std::move(connection_), ended_);
  }

  Status Start(const std::string& select, Lane lane) {
    const auto start = lane == Lane::kArrow ? CopyOut : SelectRows;
    return start(*connection_, select).Value(&stream_);
  }

  arrow::Result<std::span<Cursor>> Next() override {
    ARROW_ASSIGN_OR_RAISE(const std::span<Cursor> tuples, stream_->Next());
    ended_ = tuples.empty();
    return tuples;
  }

 private:
  Snapshot& snapshot_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<TupleStream> stream_;
  bool ended_ = false;
};

bool Snapshot::CanShare(const Relation& relation) {
  return relation.selectable && (relation.is_table() || relation.kind == Relation::kMaterialized);
}

arrow::Result<std::unique_ptr<Snapshot>> Snapshot::Begin(std::unique_ptr<Connection> leader,
                                                         const std::optional<Relation>& relation,
                                                         Context& context) {
  // The settings are local so that a pooler may pass the connection on afterwards.
  const bool shared = relation && CanShare(*relation);
  const std::optional<std::string> given = context.options().Text(kSnapshot);
  std::string begin = shared || given ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
                                      : "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; ";
  begin += Connection::Settings("LOCAL") + "SET LOCAL synchronize_seqscans = off; ";
  if (shared) begin += "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0; ";
  auto snapshot = std::make_unique<Snapshot>(std::move(leader), begin, context);
  if (given) begin += "SET TRANSACTION SNAPSHOT " + Constant(*given) + "; ";

  if (shared && relation->is_table()) {
    // The lock comes before the snapshot, to which a table rewritten meanwhile would look empty.
    const std::string lock =
        "LOCK " + ReadDialect().Quote(relation->name) + " IN ACCESS SHARE MODE";
    begin += lock;
    snapshot->lock_ = lock + " NOWAIT";
  } else if (shared) {
    const std::string touch = "SELECT FROM " + ReadDialect().Quote(relation->name) + " LIMIT 0";
    begin += touch;
    snapshot->lock_ = "SET LOCAL lock_timeout = '100ms'; " + touch;
  }
  ARROW_RETURN_NOT_OK(snapshot->leader().Execute(begin));
  return snapshot;
}

Snapshot::Snapshot(std::unique_ptr<Connection> leader, std::string begin, Context& context)
    : context_(context), leader_(leader.get()), begin_(std::move(begin)) {
  idle_.push_back(std::move(leader));
}

Status Snapshot::Share(const Login& login) {
  if (login_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto ids, leader_->catalog().List("SELECT pg_export_snapshot()"));
  id_ = ids.front();
  login_ = login.PinnedTo(leader_->get());
  may_grow_ = true;
  return Status::OK();
}

arrow::Result<std::unique_ptr<TupleStream>> Snapshot::Read(const std::string& select, Lane lane) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  ARROW_ASSIGN_OR_RAISE(auto connection, Acquire());
  auto lease = std::make_unique<Lease>(*this, std::move(connection));
  context_.Debug(lane == Lane::kArrow ? CopyStatement(select) : select);
  ARROW_RETURN_NOT_OK(lease->Start(select, lane));
  return lease;
}

arrow::Result<std::unique_ptr<Connection>> Snapshot::Acquire() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && may_grow_) {
    lock.unlock();
    auto joined = Join();
    if (joined.ok()) return joined;
    ARROW_RETURN_NOT_OK(context_.CheckStop());
    context_.Notice("reading over fewer connections, since another could not join: " +
                    joined.status().message());
    lock.lock();
    may_grow_ = false;
  }
  // Whoever leaves a stream unfinished has an error to report, and stops the run.
  if (!released_.wait(lock, context_.stop(), [this] { return !idle_.empty(); })) {
    return Status::Cancelled("stopped");
  }
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

arrow::Result<std::unique_ptr<Connection>> Snapshot::Join() {
  // It must not queue for the table behind a statement that is itself waiting for the leader.
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(*login_, context_));
  ARROW_RETURN_NOT_OK(
      connection->Execute(begin_ + "SET TRANSACTION SNAPSHOT " + Constant(id_) + "; " + lock_));
  return connection;
}

void Snapshot::Release(std::unique_ptr<Connection> connection, bool reusable) {
  const std::lock_guard lock(mutex_);
  if (reusable) {
    idle_.push_back(std::move(connection));
    released_.notify_one();
  } else {
    intact_ = may_grow_ = false;
  }
}

}  // namespace bowshot::postgres

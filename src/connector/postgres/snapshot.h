#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/postgres/connection.h"
#include "connector/postgres/system_catalog.h"
#include "connector/postgres/tuple_stream.h"
#include "core/lane.h"

namespace bowshot::postgres {

// Read-only transactions that all see the same rows.
class Snapshot {
 public:
  // Begins on the leader's connection. `relation` is what will be read, unless that is a query.
  static arrow::Result<std::unique_ptr<Snapshot>> Begin(std::unique_ptr<Connection> leader,
                                                        const std::optional<Relation>& relation,
                                                        Context& context);
  Snapshot(std::unique_ptr<Connection> leader, std::string begin, Context& context);

  // Whether a relation can be read by several statements. Anything else gets a fresh snapshot for
  // each statement, taken when its tables are locked already.
  static bool CanShare(const Relation& relation);

  // Lets further connections join. Requires CanShare().
  arrow::Status Share(const Login& login);

  // These two are for when no stream is open. A stream that was left unfinished takes its
  // connection with it, and then there may be no leader.
  bool intact() const { return intact_; }
  Connection& leader() { return *leader_; }

  // Thread-safe. Runs a SELECT on an idle connection or a new one, or else waits for one.
  // The stream must not outlive the snapshot.
  arrow::Result<std::unique_ptr<TupleStream>> Read(const std::string& select, Lane lane);

 private:
  class Lease;

  arrow::Result<std::unique_ptr<Connection>> Acquire();
  arrow::Result<std::unique_ptr<Connection>> Join();
  void Release(std::unique_ptr<Connection> connection, bool reusable);

  Context& context_;
  Connection* const leader_;
  const std::string begin_;
  std::string lock_;  // Takes the table's lock, or fails.
  std::optional<Login> login_;
  std::string id_;

  std::mutex mutex_;
  std::condition_variable_any released_;
  std::vector<std::unique_ptr<Connection>> idle_;
  bool may_grow_ = false;
  bool intact_ = true;
};

}  // namespace bowshot::postgres

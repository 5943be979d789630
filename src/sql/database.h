#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/lane.h"
#include "core/source.h"
#include "sql/dialect.h"
#include "sql/table.h"

namespace bowshot::sql {

struct LoadRequest {
  TableName table;
  // Those of the batches, in their order. The table may have more, and another order.
  std::vector<Column> columns;
  Lane lane = Lane::kArrow;
  // The open transaction created or truncated the table.
  bool fresh = false;
};

// Fills a table that exists: over a connection, or by way of staged files.
class Loader {
 public:
  virtual ~Loader() = default;

  // Pulls `rows` to their end and stores every one, or fails; an error of `rows` is returned as it
  // is. Batches are never empty and may be slices, and there may be none. Joins the open
  // transaction, if any, and otherwise commits. May be called again.
  virtual arrow::Status Load(const LoadRequest& request, BatchReader& rows) = 0;
};

// One connection. It is used by one thread at a time, though not always the same one.
//
// A call that is running when the context stops is interrupted. One that begins after the stop
// runs to its end, since that is how staged tables are dropped. Closing rolls back.
class Session : public Loader {
 public:
  enum class Step { kBegin, kCommit, kRollback };

  // Runs one statement, and returns the rows that it changed, or -1 if that is not known.
  virtual arrow::Result<int64_t> Execute(const std::string& statement) = 0;

  // Runs a user's statements, one or several, in the open transaction if there is one.
  virtual arrow::Result<int64_t> ExecuteAll(const std::string& statements) {
    return Execute(statements);
  }

  virtual arrow::Status Transact(Step step) = 0;

  // Streams a result whose columns are wanted as `schema`; the caller casts those that come in
  // other types. The reader is destroyed before the session's next call.
  virtual arrow::Result<std::unique_ptr<BatchReader>> Query(
      const std::string& select, const std::shared_ptr<arrow::Schema>& schema) = 0;

  // Finds the table of exactly this name, or else the only one that differs in letter case alone.
  // A missing table is no error, and leaves an open transaction usable.
  virtual arrow::Result<Table> Describe(const TableName& name) = 0;

  // Returns the tables beside `table` whose names begin with `prefix`, which is made of lower-case
  // letters, digits and underscores. Not called with Dialect::single_writer.
  virtual arrow::Result<std::vector<std::string>> ListTables(const TableName& table,
                                                             const std::string& prefix) = 0;

  // Waits until no other run holds this name, which need not exist, and holds it until the session
  // closes. Called outside transactions, and not with Dialect::single_writer.
  virtual arrow::Status Lock(const TableName& table) = 0;

  // See SqlCatalog::HoldSnapshot(). The session serves nothing else afterwards.
  virtual arrow::Result<std::map<std::string, std::string>> HoldSnapshot() {
    return std::map<std::string, std::string>{};
  }

  // Makes an empty table, where only the driver knows the names of the database's types.
  virtual arrow::Status Create(const TableName& table, const std::vector<Column>& /*columns*/) {
    return arrow::Status::NotImplemented("creating ", table.ToString(), " without SQL");
  }
};

struct DatabaseTraits {
  std::string native;  // See TargetTraits.
  // How many loaders may fill one staging table at once. With 1, the run's own session does.
  int max_loaders = 1;
};

// What a connector gives MakeTarget().
class Database {
 public:
  virtual ~Database() = default;

  // These four are asked only after a Connect() has succeeded, so they may depend on the server.
  virtual const Dialect& dialect() const = 0;
  virtual DatabaseTraits traits() const = 0;
  // See TargetTraits::resource. The name is one that Describe() has resolved.
  virtual std::string Resource(const TableName& table) const = 0;
  virtual LaneOffer Lanes(const std::vector<Column>& columns) const = 0;

  // Thread-safe. The session must not outlive the database.
  virtual arrow::Result<std::unique_ptr<Session>> Connect() = 0;

  // Thread-safe. Returns one of several loaders of a committed staging table.
  virtual arrow::Result<std::unique_ptr<Loader>> OpenLoader() {
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Loader> session, Connect());
    return session;
  }
};

}  // namespace bowshot::sql

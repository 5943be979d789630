#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/context.h"
#include "sql/database.h"
#include "sql/script.h"

namespace bowshot::sql {

// A run's own session with the target: it holds the lock and runs every statement.
class Control {
 public:
  using Counts = std::map<std::string_view, int64_t>;

  Control(Database& database, Context& context) : database_(database), context_(context) {}

  // Describes the table. With `lock`, waits until no other run is loading it, and keeps them out
  // from then on.
  arrow::Result<Table> Inspect(const TableName& name, bool lock);

  // Valid after Inspect().
  Session& session() { return *session_; }

  arrow::Status Run(const Script& script, Counts& counts);

  // See QueryValue().
  arrow::Result<std::shared_ptr<arrow::Scalar>> Value(const std::string& select,
                                                      const std::shared_ptr<arrow::Field>& field);

  // Rolls back, and runs `cleanup` as far as that is possible, whether or not the run is stopped.
  // A session that has broken is replaced by one that the next Inspect() locks again.
  void Abandon(const Script& cleanup);

 private:
  arrow::Status Lock(const TableName& name);
  arrow::Status RunStep(const Step& step, Counts& counts);
  arrow::Status RollBackAndRun(const Script& cleanup);

  Database& database_;
  Context& context_;
  std::unique_ptr<Session> session_;
  bool locked_ = false;
  bool in_transaction_ = false;
};

}  // namespace bowshot::sql

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/adbc/driver.h"
#include "core/source.h"
#include "sql/table.h"

namespace bowshot {
class Context;
}

namespace bowshot::adbc {

// A small result as text, in which NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

// The batches of a query, as the driver gives them. Must not outlive its connection.
class Stream : public BatchReader {
 public:
  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
};

// Used by one thread at a time. A stop of the context cancels the running call, if the driver can.
// After the stop, only streams fail: other calls run to their end, so that a run can clean up.
class Connection {
 public:
  static arrow::Result<std::unique_ptr<Connection>> Open(std::shared_ptr<Handle> handle,
                                                         Context& context);
  ~Connection();

  Context& context() const { return context_; }
  // Whether no other connection of the process uses the database.
  bool alone() const { return handle_->connections() == 1; }

  // Returns the text of an ADBC_INFO code, or nothing if the driver has none.
  std::string Info(uint32_t code);

  // Returns the tables whose names match a LIKE pattern.
  arrow::Result<std::vector<sql::TableName>> Tables(const std::string& pattern);
  // Returns one of the connection's options, or nothing if the driver does not tell.
  std::string Option(const char* key);

  // Returns the number of rows changed, or -1.
  arrow::Result<int64_t> Execute(const std::string& statement);
  // `options` are the statement's, beside those of the settings.
  arrow::Result<std::unique_ptr<Stream>> Query(const std::string& select,
                                               const Values& options = {});
  arrow::Result<Rows> QueryText(const std::string& select);
  // Returns a query's schema without running it. May be NotImplemented.
  arrow::Result<std::shared_ptr<arrow::Schema>> Describe(const std::string& select);

  bool CanIngest();
  // Stores every row or fails, and returns how many there were. An error of `rows` is returned
  // as it is. `options` name the table and the mode.
  arrow::Result<int64_t> Ingest(const Values& options, const std::shared_ptr<arrow::Schema>& schema,
                                BatchReader& rows);

  arrow::Status Begin();
  arrow::Status Commit();
  arrow::Status Rollback();

 private:
  friend class Statement;

  Connection(std::shared_ptr<Handle> handle, Context& context);

  arrow::Status SetAutocommit(const char* value);

  const std::shared_ptr<Handle> handle_;
  const AdbcDriver& driver_;
  Context& context_;
  AdbcConnection connection_{};
};

}  // namespace bowshot::adbc

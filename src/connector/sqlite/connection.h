#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <arrow/result.h>

struct sqlite3;
struct sqlite3_stmt;

namespace bowshot {
class Context;
}  // namespace bowshot

namespace bowshot::sqlite {

struct Closer {
  void operator()(sqlite3* handle) const;
  void operator()(sqlite3_stmt* statement) const;
};

// Must not outlive its connection.
using Statement = std::unique_ptr<sqlite3_stmt, Closer>;

// For one thread at a time. It waits for other processes' locks without limit. A statement ends
// when the context stops, unless it was prepared after the stop.
class Connection {
 public:
  enum class Access { kRead, kWrite };

  // Only kWrite creates the file.
  static arrow::Result<std::unique_ptr<Connection>> Open(const std::string& path, Access access,
                                                         Context& context);

  // Refuses a text of several statements.
  arrow::Result<Statement> Prepare(const std::string& sql);
  // Returns whether there is a row.
  arrow::Result<bool> Step(sqlite3_stmt* statement);
  // Returns the number of rows changed, if the statement is one that changes rows.
  arrow::Result<int64_t> Execute(const std::string& sql);
  // Runs several statements, and returns the number of rows that they changed.
  arrow::Result<int64_t> ExecuteAll(const std::string& sql);
  // Returns each value as text, and NULL as the empty one.
  arrow::Result<std::vector<std::vector<std::string>>> Rows(const std::string& sql);

  // Describes the last failure.
  arrow::Status Error() const;

  sqlite3* handle() const { return handle_.get(); }

 private:
  explicit Connection(Context& context) : context_(context) {}

  void Arm();
  static int OnProgress(void* self);
  static int OnBusy(void* self, int attempts);

  Context& context_;
  std::stop_token stop_;
  std::unique_ptr<sqlite3, Closer> handle_;
};

}  // namespace bowshot::sqlite

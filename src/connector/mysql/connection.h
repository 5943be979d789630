#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "connector/mysql/column_type.h"
#include "connector/mysql/endpoint.h"
#include "connector/mysql/login.h"
#include "connector/mysql/row_decoder.h"

struct st_mysql_res;
struct st_mysql_stmt;

namespace bowshot {
class Context;
}

namespace bowshot::mysql {

// A small result as text, in which NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

// One session, in UTC and utf8mb4. Used by one thread at a time.
//
// A stop of the context interrupts the running call and ends its statement on the server. After
// the stop, Execute() and Query() run to their end, so that a run can clean up; the others fail.
class Connection {
 public:
  static arrow::Result<std::unique_ptr<Connection>> Open(const Endpoint& endpoint,
                                                         Context& context);
  ~Connection();

  // Tells servers apart that answer at one address.
  const std::string& server() const { return server_; }
  // Whether the server has hung up, or we have.
  bool lost() const { return lost_; }

  // Returns the number of rows changed.
  arrow::Result<int64_t> Execute(std::string_view statement);
  arrow::Result<Rows> Query(std::string_view statement);
  // Runs several statements. If one of them ends the open transaction, begins another.
  arrow::Result<int64_t> ExecuteAll(std::string_view statements);
  // Is never interrupted, so that its outcome is known.
  arrow::Status Commit();

  // Runs a LOAD DATA LOCAL whose file is `data`, and returns the number of rows stored.
  arrow::Result<int64_t> LoadData(std::string_view statement, std::string_view data);

  // Fails if the last statement drew a warning that it changed or skipped a value.
  arrow::Status CheckWarnings();

  // Returns a query's columns without running it, or nothing if the server cannot prepare it.
  arrow::Result<std::optional<std::vector<ResultColumn>>> Describe(std::string_view select);

  // Starts a query. No other call is allowed until Fetch() has returned false.
  arrow::Result<std::vector<ResultColumn>> Start(std::string_view select, Protocol protocol);
  // Gives the decoder rows until it holds `bytes`. Returns false at the end of the result.
  arrow::Result<bool> Fetch(RowDecoder& decoder, int64_t bytes);
  // Gives up the unread rest of a result, and with it the connection.
  void Abandon();

 private:
  Connection(Endpoint endpoint, Context& context, Handle handle);

  // Runs `call`, which returns false after an error. A stop interrupts it by killing its statement.
  arrow::Status UntilKilled(const std::function<bool()>& call);
  // Runs `call`, which a stop interrupts by closing the socket.
  arrow::Status UntilHangUp(const std::function<arrow::Status()>& call);
  // Ends the running statement from a second connection. May be called from any thread.
  bool KillStatement() const;
  void HangUp() const;

  arrow::Status Prepare(std::string_view select);
  arrow::Status ReadRows(RowDecoder& decoder, int64_t bytes);
  arrow::Status ReportWarnings();
  void EndResult();
  arrow::Status LastError();

  const Endpoint endpoint_;
  Context& context_;
  const Handle handle_;
  const int socket_;  // Our own descriptor: the library closes its one after an error.
  std::string server_;
  std::string id_;
  bool lost_ = false;

  // The open result, if any, and how the server ended it.
  st_mysql_stmt* prepared_ = nullptr;
  st_mysql_res* result_ = nullptr;
  bool ended_ = false;
  int warnings_ = 0;
};

}  // namespace bowshot::mysql

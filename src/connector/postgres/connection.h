#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <libpq-fe.h>

#include "connector/postgres/login.h"
#include "connector/postgres/system_catalog.h"

namespace bowshot {
class ConnectionPool;
class Context;
}  // namespace bowshot

namespace bowshot::postgres {

// One result of libpq, or none.
class Rows {
 public:
  explicit Rows(PGresult* result = nullptr) : result_(result, PQclear) {}

  explicit operator bool() const { return result_ != nullptr; }
  PGresult* get() const { return result_.get(); }
  ExecStatusType status() const { return PQresultStatus(get()); }

  int size() const { return PQntuples(get()); }
  bool IsNull(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }
  std::string_view View(int row, int column) const;

 private:
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
};

// The values of a statement's $1, $2 and so on, in the arrays that libpq takes.
struct Parameters {
  // The bytes must outlive the call, and in the text format be followed by a NUL.
  // `value.data()` is null for NULL. With type 0 the server infers the type.
  void Add(std::string_view value, uint32_t type, bool binary);

  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

// The parts of an error that the server reported.
struct ServerError {
  std::string_view code;  // The SQLSTATE.
  std::string_view message;
  std::string_view detail;
  std::string_view hint;
  std::string_view context;

  arrow::Status ToStatus() const;
};

// A connection on which no call blocks past a stop. Not thread-safe.
//
// A statement that is running when the context stops is cancelled on the server, and its outcome
// is awaited briefly, so that the connection stays usable and a commit is not left in doubt.
// One that begins after the stop cleans up, and gets a few seconds.
class Connection {
 public:
  // Takes one from the context's pool, if it has any.
  static arrow::Result<std::unique_ptr<Connection>> Open(const Login& login, Context& context);
  Connection(Handle handle, std::string pool_key, Context& context);
  // Cancels what is running, rolls back and frees all locks. May leave the session to the pool.
  ~Connection();

  // Statements that make the text forms of values exact, for the transaction or the session.
  static std::string Settings(std::string_view scope);

  // Runs one statement or several, and returns the result of the last.
  arrow::Result<Rows> Execute(const std::string& sql);
  // Runs one statement, and returns its result in binary.
  arrow::Result<Rows> Query(const std::string& sql, const Parameters& parameters);
  // Returns the columns that a statement would have. Takes its locks, but does not run it.
  arrow::Result<std::vector<Attribute>> Describe(const std::string& sql);

  // Runs a statement that may fail without spoiling the open transaction. Returns no result then.
  arrow::Result<Rows> Attempt(const std::string& sql);

  // A statement in steps: Send() it, and Receive() results until there is none, or Finish().
  arrow::Status Send(const std::string& sql, const Parameters& parameters);
  arrow::Result<Rows> Receive();
  arrow::Result<Rows> Finish();

  // While a COPY FROM STDIN runs. An `error` makes the server reject it all.
  arrow::Status PutCopyData(std::string_view bytes);
  arrow::Status EndCopy(const char* error = nullptr);

  bool in_transaction() const { return PQtransactionStatus(get()) != PQTRANS_IDLE; }
  PGconn* get() const { return handle_.get(); }
  SystemCatalog& catalog() { return catalog_; }

  // For speaking the protocol past libpq, while that is idle. Until Restore(), the connection can
  // only be polled or destroyed.
  arrow::Status Borrow();
  void Restore() { unusable_ = false; }
  // Waits for the socket, but not past a stop. False on a timeout, which is -1 for none.
  arrow::Result<bool> Poll(short events, int timeout_ms);

 private:
  using Clock = std::chrono::steady_clock;

  arrow::Result<TextRows> SelectTexts(const std::string& select);
  arrow::Status Begin();
  arrow::Status Sent(int succeeded);
  arrow::Status Flush();
  arrow::Status Wait(short events);
  arrow::Status Failure(const Rows& result) const;
  arrow::Status Lost() const;
  void GiveToPool(ConnectionPool& pool);
  void Cancel(Clock::time_point deadline);

  Handle handle_;
  const std::string pool_key_;
  Context& context_;
  const int wake_;  // An eventfd that a stop makes readable.

  SystemCatalog catalog_{[this](const std::string& select) { return SelectTexts(select); }};

  // Of the current call.
  std::stop_token stop_;
  std::optional<Clock::time_point> deadline_;
  bool cancelled_ = false;

  bool unusable_ = false;  // A statement was left running.
};

}  // namespace bowshot::postgres

#include "connector/mysql/connection.h"

#include <algorithm>
#include <stop_token>
#include <utility>

#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connector/mysql/result_columns.h"
#include "core/context.h"
#include "core/error.h"

namespace bowshot::mysql {
namespace {

// A slow other end must not look to the server like a client that has gone.
constexpr std::string_view kSettings =
    "SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, "
    "sql_select_limit = 18446744073709551615, "
    "net_read_timeout = 86400, net_write_timeout = 86400, wait_timeout = 604800";

constexpr std::string_view kIdentify =
    "SELECT CONCAT_WS(':', @@hostname, @@port, @@server_id), CONNECTION_ID()";

// Deprecated syntax, twice, and a statement that is unsafe for the binary log.
constexpr std::string_view kHarmlessWarnings[] = {"1287", "1681", "1592"};

constexpr int kKillTimeoutSeconds = 2;

// Returns nothing after an error.
std::optional<Rows> TakeRows(MYSQL* handle) {
  Rows rows;
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle),
                                                                        mysql_free_result);
  if (result == nullptr) return mysql_errno(handle) == 0 ? std::optional(rows) : std::nullopt;
  while (MYSQL_ROW cells = mysql_fetch_row(result.get())) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    auto& row = rows.emplace_back(mysql_num_fields(result.get()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (cells[i] != nullptr) row[i].assign(cells[i], lengths[i]);
    }
  }
  return rows;
}

std::optional<Rows> Run(MYSQL* handle, std::string_view statement) {
  if (mysql_real_query(handle, statement.data(), statement.size()) != 0) return std::nullopt;
  return TakeRows(handle);
}

}  // namespace

Connection::Connection(Endpoint endpoint, Context& context, Handle handle)
    : endpoint_(std::move(endpoint)),
      context_(context),
      handle_(std::move(handle)),
      socket_(fcntl(mysql_get_socket(handle_.get()), F_DUPFD_CLOEXEC, 0)) {}

Connection::~Connection() {
  Abandon();
  close(socket_);
}

arrow::Result<std::unique_ptr<Connection>> Connection::Open(const Endpoint& endpoint,
                                                            Context& context) {
  context.AddSecret(endpoint.password);
  Endpoint attempt = endpoint;
  std::stop_token stop = context.stop();
  if (stop.stop_requested()) {
    // Only to clean up, which is not worth a long wait.
    stop = {};
    attempt.connect_timeout = kKillTimeoutSeconds;
  }
  ARROW_ASSIGN_OR_RAISE(Handle handle, LogIn(attempt, stop));
  std::unique_ptr<Connection> connection(new Connection(endpoint, context, std::move(handle)));
  if (connection->socket_ < 0) return SystemError("cannot connect to MySQL");
  ARROW_RETURN_NOT_OK(connection->Execute(kSettings));
  ARROW_ASSIGN_OR_RAISE(const Rows identity, connection->Query(kIdentify));
  connection->server_ = identity.at(0).at(0);
  connection->id_ = identity.at(0).at(1);
  return connection;
}

arrow::Result<Rows> Connection::Query(std::string_view statement) {
  std::optional<Rows> rows;
  ARROW_RETURN_NOT_OK(UntilKilled([&] {
    rows = Run(handle_.get(), statement);
    return rows.has_value();
  }));
  return std::move(*rows);
}

arrow::Result<int64_t> Connection::ExecuteAll(std::string_view statements) {
  MYSQL* handle = handle_.get();
  const auto in_transaction = [&] { return (handle->server_status & SERVER_STATUS_IN_TRANS) != 0; };
  const bool began_in_transaction = in_transaction();
  int64_t changed = 0;
  if (mysql_set_server_option(handle, MYSQL_OPTION_MULTI_STATEMENTS_ON) != 0) return LastError();
  const arrow::Status status = UntilKilled([&] {
    int failed = mysql_real_query(handle, statements.data(), statements.size());
    for (; failed == 0; failed = mysql_next_result(handle)) {
      if (mysql_field_count(handle) == 0)
        changed += static_cast<int64_t>(mysql_affected_rows(handle));
      if (!TakeRows(handle)) return false;
    }
    return failed < 0;
  });
  const bool restored = mysql_set_server_option(handle, MYSQL_OPTION_MULTI_STATEMENTS_OFF) == 0;
  ARROW_RETURN_NOT_OK(status);
  if (!restored) return LastError();
  if (began_in_transaction && !in_transaction()) {
    context_.Notice("MySQL has committed the statements, so a failed load would not undo them");
    ARROW_RETURN_NOT_OK(Execute("START TRANSACTION"));
  }
  return changed;
}

arrow::Result<int64_t> Connection::Execute(std::string_view statement) {
  ARROW_RETURN_NOT_OK(Query(statement));
  return static_cast<int64_t>(mysql_affected_rows(handle_.get()));
}

arrow::Status Connection::Commit() {
  if (Run(handle_.get(), "COMMIT")) return arrow::Status::OK();
  arrow::Status error = LastError();
  if (!lost_) return error;
  return arrow::Status::IOError("it is not known whether the load was committed: ",
                                error.message());
}

arrow::Result<int64_t> Connection::LoadData(std::string_view statement, std::string_view data) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  ServeLocalData(handle_.get(), &data);
  arrow::Result<int64_t> stored = Execute(statement);
  ServeLocalData(handle_.get(), nullptr);
  return stored;
}

arrow::Status Connection::CheckWarnings() {
  const size_t count = mysql_warning_count(handle_.get());
  if (count == 0) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Rows warnings, Query("SHOW WARNINGS"));
  for (const auto& warning : warnings) {
    if (std::ranges::count(kHarmlessWarnings, warning.at(1)) == 0) {
      return arrow::Status::Invalid("MySQL would change or skip a value: ", warning.at(2));
    }
  }
  if (warnings.size() >= count) return arrow::Status::OK();
  return arrow::Status::Invalid("MySQL gave warnings that it does not show; raise max_error_count");
}

arrow::Result<std::optional<std::vector<ResultColumn>>> Connection::Describe(
    std::string_view select) {
  const arrow::Status status = UntilHangUp([&] { return Prepare(select); });
  std::optional<std::vector<ResultColumn>> columns;
  const unsigned int error = prepared_ != nullptr ? mysql_stmt_errno(prepared_) : 0;
  if (status.ok()) columns = ResultColumnsOf(prepared_->fields, prepared_->field_count);
  EndResult();
  if (error != ER_UNSUPPORTED_PS && error != ER_UNKNOWN_COM_ERROR) ARROW_RETURN_NOT_OK(status);
  return columns;
}

arrow::Result<std::vector<ResultColumn>> Connection::Start(std::string_view select,
                                                           Protocol protocol) {
  std::vector<ResultColumn> columns;
  const arrow::Status status = UntilHangUp([&]() -> arrow::Status {
    if (protocol == Protocol::kText) {
      if (mysql_real_query(handle_.get(), select.data(), select.size()) != 0) return LastError();
      result_ = mysql_use_result(handle_.get());
      if (result_ != nullptr) columns = ResultColumnsOf(result_->fields, result_->field_count);
    } else {
      ARROW_RETURN_NOT_OK(Prepare(select));
      if (mysql_stmt_execute(prepared_) != 0) return LastError();
      columns = ResultColumnsOf(prepared_->fields, prepared_->field_count);
    }
    return columns.empty() ? UsageError("the query returns no columns") : arrow::Status::OK();
  });
  ended_ = false;
  if (status.ok()) return columns;
  EndResult();
  return status;
}

arrow::Result<bool> Connection::Fetch(RowDecoder& decoder, int64_t bytes) {
  ARROW_RETURN_NOT_OK(UntilHangUp([&] { return ReadRows(decoder, bytes); }));
  if (!ended_) return true;
  EndResult();
  ARROW_RETURN_NOT_OK(ReportWarnings());
  return false;
}

// Takes the packets as they come. The library would copy each value out of them first.
arrow::Status Connection::ReadRows(RowDecoder& decoder, int64_t bytes) {
  while (decoder.bytes() < bytes) {
    const unsigned long size = mysql_net_read_packet(handle_.get());
    if (size == static_cast<unsigned long>(packet_error)) return LastError();
    const unsigned char* packet = handle_->net.read_pos;
    if (packet[0] == 0xFE && size < 9) {
      ended_ = true;
      warnings_ = size >= 3 ? packet[1] | packet[2] << 8 : 0;
      break;
    }
    ARROW_RETURN_NOT_OK(decoder.Append({reinterpret_cast<const char*>(packet), size}));
  }
  return arrow::Status::OK();
}

// A query's warning, such as that GROUP_CONCAT was cut short, is for the user to judge.
arrow::Status Connection::ReportWarnings() {
  if (warnings_ == 0) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Rows warnings, Query("SHOW WARNINGS LIMIT 1"));
  for (const auto& warning : warnings) context_.Notice("MySQL warns: " + warning.at(2));
  return arrow::Status::OK();
}

void Connection::Abandon() {
  if (prepared_ == nullptr && result_ == nullptr) return;
  HangUp();
  lost_ = true;
  EndResult();
}

// The library has not seen the rows go by, so it is told that none are left.
void Connection::EndResult() {
  handle_->status = MYSQL_STATUS_READY;
  if (result_ != nullptr) mysql_free_result(std::exchange(result_, nullptr));
  if (prepared_ != nullptr) {
    prepared_->state = MYSQL_STMT_FETCH_DONE;
    mysql_stmt_close(std::exchange(prepared_, nullptr));
  }
}

arrow::Status Connection::UntilKilled(const std::function<bool()>& call) {
  const std::stop_token stop =
      context_.stop().stop_requested() ? std::stop_token() : context_.stop();
  // The session lives on, so the server says what became of the statement.
  const std::stop_callback interrupt(stop, [&] {
    if (!KillStatement()) HangUp();
  });
  if (call()) return arrow::Status::OK();
  const arrow::Status error = LastError();
  return stop.stop_requested() ? context_.CheckStop() : error;
}

arrow::Status Connection::UntilHangUp(const std::function<arrow::Status()>& call) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  bool hung_up = false;
  arrow::Status status;
  {
    const std::stop_callback interrupt(context_.stop(), [&] {
      hung_up = true;
      HangUp();
    });
    status = call();
  }
  if (!hung_up) return status;
  lost_ = true;
  // The server notices a closed socket only when it next writes to it.
  KillStatement();
  return context_.CheckStop();
}

bool Connection::KillStatement() const {
  if (id_.empty()) return false;
  Endpoint hurried = endpoint_;
  hurried.connect_timeout = kKillTimeoutSeconds;
  const arrow::Result<Handle> other = LogIn(hurried, {});
  if (!other.ok()) return false;
  const std::optional<Rows> identity = Run(other->get(), kIdentify);
  return identity && identity->at(0).at(0) == server_ && Run(other->get(), "KILL QUERY " + id_);
}

void Connection::HangUp() const { shutdown(socket_, SHUT_RDWR); }

arrow::Status Connection::Prepare(std::string_view select) {
  prepared_ = mysql_stmt_init(handle_.get());
  if (prepared_ == nullptr || mysql_stmt_prepare(prepared_, select.data(), select.size()) != 0) {
    return LastError();
  }
  return arrow::Status::OK();
}

arrow::Status Connection::LastError() {
  const bool of_statement = prepared_ != nullptr && mysql_stmt_errno(prepared_) != 0;
  const unsigned int code = of_statement ? mysql_stmt_errno(prepared_) : mysql_errno(handle_.get());
  const char* message = of_statement ? mysql_stmt_error(prepared_) : mysql_error(handle_.get());
  lost_ = lost_ || code == CR_SERVER_LOST || code == CR_SERVER_GONE_ERROR ||
          mysql_get_socket(handle_.get()) < 0;
  const arrow::Status error = arrow::Status::IOError("MySQL error ", code, ": ", message);
  return MayPass(code) ? Transient(error) : error;
}

}  // namespace bowshot::mysql

#include "connector/postgres/connection.h"

#include <algorithm>
#include <cerrno>

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/connection_pool.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using namespace std::chrono_literals;

constexpr auto kCancelTime = 1s;

int MillisecondsUntil(std::chrono::steady_clock::time_point deadline) {
  const auto left = deadline - std::chrono::steady_clock::now();
  return static_cast<int>(
      std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(left)).count());
}

bool PollUntil(int socket, short events, std::chrono::steady_clock::time_point deadline) {
  pollfd watched{socket, events};
  int ready;
  do {
    ready = poll(&watched, 1, MillisecondsUntil(deadline));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

struct IdleHandle final : ConnectionPool::Idle {
  explicit IdleHandle(Handle kept) : handle(std::move(kept)) {}
  Handle handle;
};

Handle TakeFromPool(ConnectionPool* pool, const std::string& key) {
  while (const auto idle = pool == nullptr ? nullptr : pool->Take(key)) {
    Handle& handle = static_cast<IdleHandle&>(*idle).handle;
    // An idle server speaks only to say goodbye.
    if (!PollUntil(PQsocket(handle.get()), POLLIN, {})) return std::move(handle);
  }
  return {nullptr, PQfinish};
}

}  // namespace

std::string_view Rows::View(int row, int column) const {
  return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
}

void Parameters::Add(std::string_view value, uint32_t type, bool binary) {
  types.push_back(type);
  values.push_back(value.data());
  lengths.push_back(static_cast<int>(value.size()));
  formats.push_back(binary ? 1 : 0);
}

Status ServerError::ToStatus() const {
  // The context of a failed COPY reads "COPY table, line 7, column name". The table may be a
  // staged one, and the line is that of one stream among several.
  std::string text;
  constexpr std::string_view kColumn = ", column ";
  const size_t copy = context.find("COPY ");
  if (const size_t at = context.find(kColumn, copy); at != std::string_view::npos) {
    const std::string_view name = context.substr(at + kColumn.size());
    text = "column " + Quote(name.substr(0, name.find('\n'))) + ": ";
  }
  text += message;
  for (const std::string_view more : {detail, hint}) {
    if (!more.empty()) text.append(text.ends_with('.') ? " " : ". ").append(more);
  }
  const Status failure = Status::IOError(OneLine(text));
  // A broken connection, a conflict with another transaction, or a server that is shutting down.
  const bool passing = code.starts_with("08") || code.starts_with("40") || code == "55P03" ||
                       code.starts_with("57P0");
  return passing ? Transient(failure) : failure;
}

arrow::Result<std::unique_ptr<Connection>> Connection::Open(const Login& login, Context& context) {
  Handle handle = TakeFromPool(context.commons().connections, login.Key());
  if (handle == nullptr) {
    ARROW_ASSIGN_OR_RAISE(handle, login.Connect(context));
  }
  auto connection = std::make_unique<Connection>(std::move(handle), login.Key(), context);
  if (connection->wake_ < 0) return SystemError("creating an eventfd");
  return connection;
}

Connection::Connection(Handle handle, std::string pool_key, Context& context)
    : handle_(std::move(handle)),
      pool_key_(std::move(pool_key)),
      context_(context),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  PQsetnonblocking(get(), 1);
  PQsetNoticeProcessor(
      get(),
      [](void* told, const char* notice) { static_cast<Context*>(told)->Debug(OneLine(notice)); },
      &context_);
}

Connection::~Connection() {
  // A server that is sorting or waiting would not notice the closed socket.
  if (unusable_ || PQtransactionStatus(get()) == PQTRANS_ACTIVE) {
    if (!cancelled_) Cancel(Clock::now() + kCancelTime);
  } else if (context_.commons().connections != nullptr && context_.CheckStop().ok()) {
    GiveToPool(*context_.commons().connections);
  }
  if (wake_ >= 0) close(wake_);
}

void Connection::GiveToPool(ConnectionPool& pool) {
  const std::string reset =
      std::string(in_transaction() ? "ROLLBACK; " : "") +
      "SET SESSION AUTHORIZATION DEFAULT; RESET ALL; DISCARD TEMP; CLOSE ALL; "
      "SELECT pg_advisory_unlock_all()";
  if (!Execute(reset).ok()) return;
  PQsetNoticeProcessor(get(), [](void* /*told*/, const char* /*notice*/) {}, nullptr);
  pool.Give(pool_key_, std::make_unique<IdleHandle>(std::move(handle_)));
}

std::string Connection::Settings(std::string_view scope) {
  // The time zone and the order of day and month stay, since the user's own SQL may rely on them.
  // A connection may idle in its transaction for as long as the others work.
  std::string sql;
  for (const char* setting :
       {"DateStyle = ISO", "IntervalStyle = postgres", "extra_float_digits = 3",
        "bytea_output = hex", "standard_conforming_strings = on",
        "idle_in_transaction_session_timeout = 0"}) {
    sql.append("SET ").append(scope).append(" ").append(setting).append("; ");
  }
  return sql;
}

arrow::Result<Rows> Connection::Execute(const std::string& sql) {
  ARROW_RETURN_NOT_OK(Begin());
  ARROW_RETURN_NOT_OK(Sent(PQsendQuery(get(), sql.c_str())));
  return Finish();
}

arrow::Result<TextRows> Connection::SelectTexts(const std::string& select) {
  ARROW_ASSIGN_OR_RAISE(const Rows rows, Execute(select));
  TextRows texts(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < PQnfields(rows.get()); ++column) {
      texts[row].emplace_back(rows.View(row, column));
    }
  }
  return texts;
}

arrow::Result<Rows> Connection::Query(const std::string& sql, const Parameters& parameters) {
  ARROW_RETURN_NOT_OK(Send(sql, parameters));
  return Finish();
}

arrow::Result<std::vector<Attribute>> Connection::Describe(const std::string& sql) {
  ARROW_RETURN_NOT_OK(Begin());
  ARROW_RETURN_NOT_OK(Sent(PQsendPrepare(get(), "", sql.c_str(), 0, nullptr)));
  ARROW_RETURN_NOT_OK(Finish());
  ARROW_RETURN_NOT_OK(Sent(PQsendDescribePrepared(get(), "")));
  ARROW_ASSIGN_OR_RAISE(const Rows shape, Finish());

  std::vector<SystemCatalog::TypeKey> keys(PQnfields(shape.get()));
  for (int i = 0; i < std::ssize(keys); ++i) {
    keys[i] = {PQftype(shape.get(), i), PQfmod(shape.get(), i)};
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<Type> types, catalog_.Types(keys));
  std::vector<Attribute> columns(types.size());
  for (int i = 0; i < std::ssize(types); ++i) columns[i] = {PQfname(shape.get(), i), types[i]};
  return columns;
}

arrow::Result<Rows> Connection::Attempt(const std::string& sql) {
  ARROW_RETURN_NOT_OK(Execute("SAVEPOINT attempt"));
  auto rows = Execute(sql);
  if (!rows.ok() && (cancelled_ || unusable_ || PQstatus(get()) != CONNECTION_OK)) return rows;
  ARROW_RETURN_NOT_OK(Execute("ROLLBACK TO attempt; RELEASE attempt"));
  if (rows.ok()) return rows;
  context_.Debug(rows.status().message());
  return Rows();
}

Status Connection::Send(const std::string& sql, const Parameters& parameters) {
  ARROW_RETURN_NOT_OK(Begin());
  return Sent(PQsendQueryParams(get(), sql.c_str(), static_cast<int>(parameters.values.size()),
                                parameters.types.data(), parameters.values.data(),
                                parameters.lengths.data(), parameters.formats.data(),
                                /*resultFormat=*/1));
}

arrow::Result<Rows> Connection::Receive() {
  Status failure;
  while (true) {
    ARROW_RETURN_NOT_OK(Flush());
    // Once the connection is lost libpq is no longer busy, and has an error to return.
    while (PQisBusy(get()) != 0) {
      ARROW_RETURN_NOT_OK(Wait(POLLIN));
      if (PQconsumeInput(get()) == 0 && PQstatus(get()) == CONNECTION_OK) return Lost();
    }
    Rows result(PQgetResult(get()));
    if (result && result.status() == PGRES_FATAL_ERROR) {
      if (failure.ok()) failure = Failure(result);
      if (PQstatus(get()) == CONNECTION_OK) continue;
    }
    if (!failure.ok()) return failure;
    return result;
  }
}

arrow::Result<Rows> Connection::Finish() {
  Rows last;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(Rows next, Receive());
    if (!next) return last;
    if (next.status() == PGRES_COPY_IN) return next;
    last = std::move(next);
  }
}

Status Connection::PutCopyData(std::string_view bytes) {
  if (cancelled_) return Status::Cancelled("stopped");
  ARROW_RETURN_NOT_OK(Sent(PQputCopyData(get(), bytes.data(), static_cast<int>(bytes.size()))));
  return Flush();
}

Status Connection::EndCopy(const char* error) {
  if (unusable_) return Lost();
  // If this fails, the result says why.
  PQputCopyEnd(get(), error);
  ARROW_ASSIGN_OR_RAISE(const Rows result, Finish());
  return result && result.status() == PGRES_COMMAND_OK ? Status::OK() : Lost();
}

Status Connection::Borrow() {
  ARROW_RETURN_NOT_OK(Begin());
  unusable_ = true;
  return Status::OK();
}

arrow::Result<bool> Connection::Poll(short events, int timeout_ms) {
  if (PQsocket(get()) < 0) return Lost();
  const std::stop_callback on_stop(stop_, [this] { eventfd_write(wake_, 1); });
  pollfd watched[] = {{PQsocket(get()), events}, {wake_, POLLIN}};
  while (poll(watched, 2, timeout_ms) < 0) {
    if (errno != EINTR) return SystemError("waiting for the server");
  }
  if (eventfd_t count; watched[1].revents != 0) eventfd_read(wake_, &count);
  if (stop_.stop_requested()) return Status::Cancelled("stopped");
  return watched[0].revents != 0;
}

Status Connection::Begin() {
  if (unusable_) return Lost();
  stop_ = context_.stop();
  cancelled_ = false;
  deadline_.reset();
  if (stop_.stop_requested()) deadline_ = Clock::now() + kCleanupTime;
  return Status::OK();
}

Status Connection::Sent(int succeeded) { return succeeded == 1 ? Status::OK() : Lost(); }

Status Connection::Flush() {
  // A failure to write is left for the next result, which may hold the server's last words.
  while (PQflush(get()) == 1) ARROW_RETURN_NOT_OK(Wait(POLLIN | POLLOUT));
  return Status::OK();
}

Status Connection::Wait(short events) {
  if (!deadline_) {
    const Status status = Poll(events, -1).status();
    if (!status.IsCancelled()) return status;
    deadline_ = Clock::now() + kCancelTime;
    cancelled_ = true;
    Cancel(*deadline_);
  }
  if (Clock::now() < *deadline_ && PollUntil(PQsocket(get()), events, *deadline_)) {
    return Status::OK();
  }
  unusable_ = true;
  return Status::Cancelled("stopped");
}

Status Connection::Failure(const Rows& result) const {
  if (cancelled_) return Status::Cancelled("stopped");
  const auto field = [&](int code) -> std::string_view {
    const char* text = PQresultErrorField(result.get(), code);
    return text == nullptr ? "" : text;
  };
  if (field(PG_DIAG_SQLSTATE).empty()) return Lost();
  return ServerError{field(PG_DIAG_SQLSTATE), field(PG_DIAG_MESSAGE_PRIMARY),
                     field(PG_DIAG_MESSAGE_DETAIL), field(PG_DIAG_MESSAGE_HINT),
                     field(PG_DIAG_CONTEXT)}
      .ToStatus();
}

Status Connection::Lost() const {
  const std::string reason = OneLine(PQerrorMessage(get()));
  return Transient(
      Status::IOError("lost the connection to the server", reason.empty() ? "" : ": ", reason));
}

void Connection::Cancel(Clock::time_point deadline) {
  const std::unique_ptr<PGcancelConn, void (*)(PGcancelConn*)> request(PQcancelCreate(get()),
                                                                       PQcancelFinish);
  if (PQcancelStart(request.get()) == 0) return;
  auto step = PGRES_POLLING_WRITING;
  while ((step == PGRES_POLLING_READING || step == PGRES_POLLING_WRITING) &&
         PollUntil(PQcancelSocket(request.get()), step == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                   deadline)) {
    step = PQcancelPoll(request.get());
  }
}

}  // namespace bowshot::postgres

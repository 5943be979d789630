#include "connector/sqlite/cursor.h"

#include <new>
#include <utility>

#include <sqlite3.h>

#include "core/strings.h"

namespace bowshot::sqlite {
namespace {

static_assert(static_cast<int>(Kind::kInteger) == SQLITE_INTEGER &&
              static_cast<int>(Kind::kNull) == SQLITE_NULL);

// What a value counts for besides its text. It bounds the rows of a batch.
constexpr int64_t kValueBytes = 8;

// Returns the size of a text or blob.
inline int64_t Append(sqlite3_value* value, Cells& cells) {
  const auto kind = static_cast<Kind>(sqlite3_value_type(value));
  if (kind == Kind::kInteger) {
    cells.AppendInteger(sqlite3_value_int64(value));
  } else if (kind == Kind::kReal) {
    cells.AppendReal(sqlite3_value_double(value));
  } else if (kind == Kind::kNull) {
    cells.AppendNull();
  } else {
    const void* data = kind == Kind::kText ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    const size_t size = sqlite3_value_bytes(value);
    if (data == nullptr && (size > 0 || kind == Kind::kText)) throw std::bad_alloc();
    cells.AppendBytes(kind, {static_cast<const char*>(data), size});
    return static_cast<int64_t>(size);
  }
  return 0;
}

}  // namespace

Cursor::Cursor(Connection& connection, Statement statement, int64_t batch_bytes)
    : connection_(connection),
      statement_(std::move(statement)),
      batch_bytes_(batch_bytes),
      columns_(sqlite3_column_count(statement_.get())) {}

template <typename GetValue>
bool Cursor::AppendRow(GetValue value) {
  const int count = static_cast<int>(columns_.size());
  Cells* const columns = columns_.data();
  int64_t bytes = kValueBytes * count;
  for (int i = 0; i < count; ++i) bytes += Append(value(i), columns[i]);
  ++rows_;
  return (bytes_ += bytes) >= batch_bytes_;
}

// A function in the WHERE clause is handed a whole row at once, and lets a row through only when
// the batch is full. That saves a call of sqlite3_step() for each row and of a getter for each
// value.
arrow::Result<std::unique_ptr<Cursor>> Cursor::Scan(Connection& connection,
                                                    const std::vector<std::string>& columns,
                                                    const std::string& table,
                                                    const std::string& range, int64_t batch_bytes) {
  const std::string list = Join(columns, ", ");
  const std::string from = " FROM " + table + " NOT INDEXED WHERE " + range;
  if (std::ssize(columns) > sqlite3_limit(connection.handle(), SQLITE_LIMIT_FUNCTION_ARG, -1)) {
    ARROW_ASSIGN_OR_RAISE(Statement statement, connection.Prepare("SELECT " + list + from));
    return std::make_unique<Cursor>(connection, std::move(statement), batch_bytes);
  }
  auto cursor = std::make_unique<Cursor>(connection, nullptr, batch_bytes);
  const auto take = [](sqlite3_context* call, int /*count*/, sqlite3_value** values) {
    try {
      Cursor& self = *static_cast<Cursor*>(sqlite3_user_data(call));
      sqlite3_result_int(call, self.AppendRow([&](int i) { return values[i]; }));
    } catch (const std::bad_alloc&) {
      sqlite3_result_error_nomem(call);
    }
  };
  if (sqlite3_create_function(connection.handle(), "bowshot_take", static_cast<int>(columns.size()),
                              SQLITE_UTF8 | SQLITE_DIRECTONLY, cursor.get(), take, nullptr,
                              nullptr) != SQLITE_OK) {
    return connection.Error();
  }
  ARROW_ASSIGN_OR_RAISE(cursor->statement_,
                        connection.Prepare("SELECT 1" + from + " AND bowshot_take(" + list + ")"));
  cursor->columns_.resize(columns.size());
  cursor->pushed_ = true;
  return cursor;
}

arrow::Status Cursor::Fetch() {
  if (std::exchange(repeat_, false)) return arrow::Status::OK();
  for (Cells& cells : columns_)
    cells.Reset(batch_bytes_ / (kValueBytes * std::ssize(columns_)) + 1);
  rows_ = bytes_ = 0;
  for (sqlite3_stmt* const statement = statement_.get(); statement != nullptr;) {
    const int code = sqlite3_step(statement);
    if (code == SQLITE_DONE) {
      statement_.reset();
      break;
    }
    if (code != SQLITE_ROW) return connection_.Error();
    // Such a value is unprotected, which matters only where threads share a connection.
    if (pushed_ || AppendRow([&](int i) { return sqlite3_column_value(statement, i); })) break;
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::sqlite

#include "connector/sqlite/cursor.h"

#include <utility>

#include <sqlite3.h>

namespace bowshot::sqlite {
namespace {

static_assert(static_cast<int>(Kind::kInteger) == SQLITE_INTEGER &&
              static_cast<int>(Kind::kNull) == SQLITE_NULL);

// Returns the size of a text or blob.
int64_t Append(sqlite3_value* value, Cells& cells) {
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

arrow::Status Cursor::Fetch() {
  if (std::exchange(repeat_, false)) return arrow::Status::OK();
  for (Cells& cells : columns_) cells.Clear();
  const int count = static_cast<int>(columns_.size());
  sqlite3_stmt* const statement = statement_.get();
  for (rows_ = bytes_ = 0; statement != nullptr && bytes_ < batch_bytes_; ++rows_) {
    const int code = sqlite3_step(statement);
    if (code == SQLITE_DONE) {
      statement_.reset();
      break;
    }
    if (code != SQLITE_ROW) return connection_.Error();
    int64_t bytes = 8 * count;
    // Such a value is unprotected, which matters only where threads share a connection.
    for (int i = 0; i < count; ++i)
      bytes += Append(sqlite3_column_value(statement, i), columns_[i]);
    bytes_ += bytes;
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::sqlite

#include "connector/sqlite/load.h"

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <sqlite3.h>

#include "connector/sqlite/encode.h"
#include "core/strings.h"
#include "sql/insert.h"

namespace bowshot::sqlite {
namespace {

// Encodes batches a few rows at a time, so that the values are still in the cache when stored.
class Chunks {
 public:
  Chunks(BatchReader& rows, const std::vector<sql::Column>& columns, int64_t chunk_rows)
      : rows_(rows), columns_(columns), chunk_rows_(chunk_rows), encoded_(columns.size()) {}

  // At the end, size() is 0.
  arrow::Status Next() {
    start_ += size_;
    size_ = 0;
    if (batch_ == nullptr || start_ == batch_->num_rows()) {
      ARROW_ASSIGN_OR_RAISE(batch_, rows_.Next());
      start_ = 0;
      if (batch_ == nullptr) return arrow::Status::OK();
    }
    size_ = std::min(chunk_rows_, batch_->num_rows() - start_);
    for (int i = 0; i < width(); ++i) {
      ARROW_RETURN_NOT_OK(
          Encode(*batch_->column(i)->Slice(start_, size_), *columns_[i].field, encoded_[i]));
    }
    return arrow::Status::OK();
  }

  int64_t size() const { return size_; }
  int width() const { return static_cast<int>(encoded_.size()); }
  const Value& at(int64_t row, int column) const { return encoded_[column].values[row]; }

 private:
  BatchReader& rows_;
  const std::vector<sql::Column>& columns_;
  const int64_t chunk_rows_;
  std::vector<Encoded> encoded_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t start_ = 0;
  int64_t size_ = 0;
};

constexpr int64_t kChunkRows = 1024;

// The arrow lane: a table that can be scanned once. SQLite's objects are members, not allocations.
struct Scan {
  struct Table : sqlite3_vtab {
    Scan* scan;
  };
  struct Cursor : sqlite3_vtab_cursor {
    Scan* scan;
  };

  static Scan& Of(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor)->scan; }

  int NextChunk() {
    row = 0;
    try {
      status = chunks.Next();
    } catch (const std::exception& error) {
      status = arrow::Status::UnknownError(error.what());
    }
    return status.ok() ? SQLITE_OK : SQLITE_ERROR;
  }

  Chunks chunks;
  int64_t row = 0;
  arrow::Status status;
  Table table{{}, this};
  Cursor cursor{{}, this};
};

int Connect(sqlite3* handle, void* data, int /*argc*/, const char* const* /*argv*/,
            sqlite3_vtab** table, char** /*error*/) {
  Scan& scan = *static_cast<Scan*>(data);
  std::string declaration = "CREATE TABLE x (c0";
  for (int i = 1; i < scan.chunks.width(); ++i) declaration += ", c" + std::to_string(i);
  *table = &scan.table;
  return sqlite3_declare_vtab(handle, (declaration + ")").c_str());
}

int Column(sqlite3_vtab_cursor* cursor, sqlite3_context* result, int column) {
  const Scan& scan = Scan::Of(cursor);
  const Value& value = scan.chunks.at(scan.row, column);
  switch (value.kind) {
    case Kind::kInteger:
      sqlite3_result_int64(result, value.integer);
      break;
    case Kind::kReal:
      sqlite3_result_double(result, value.real);
      break;
    case Kind::kText:
      sqlite3_result_text(result, value.data, value.size, SQLITE_STATIC);
      break;
    case Kind::kBlob:
      sqlite3_result_blob(result, value.data, value.size, SQLITE_STATIC);
      break;
    case Kind::kNull:
      break;
  }
  return SQLITE_OK;
}

constexpr sqlite3_module kModule = {
    .xConnect = Connect,
    .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
    .xDisconnect = [](sqlite3_vtab*) { return SQLITE_OK; },
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
          *cursor = &static_cast<Scan::Table*>(table)->scan->cursor;
          return SQLITE_OK;
        },
    .xClose = [](sqlite3_vtab_cursor*) { return SQLITE_OK; },
    .xFilter = [](sqlite3_vtab_cursor* cursor, int, const char*, int,
                  sqlite3_value**) { return Scan::Of(cursor).NextChunk(); },
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          Scan& scan = Scan::Of(cursor);
          return ++scan.row < scan.chunks.size() ? SQLITE_OK : scan.NextChunk();
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return static_cast<int>(Scan::Of(cursor).chunks.size() == 0);
        },
    .xColumn = Column,
};

arrow::Status InsertFromScan(Connection& connection, const std::string& insert, Chunks chunks) {
  // SQLite disconnects a dropped module's table when it pleases, and then frees the scan.
  const std::string name = "bowshot_rows_" + RandomHex(8);
  auto* scan = new Scan{std::move(chunks)};
  if (sqlite3_create_module_v2(connection.handle(), name.c_str(), &kModule, scan,
                               [](void* data) { delete static_cast<Scan*>(data); }) != SQLITE_OK) {
    return connection.Error();
  }
  const arrow::Status inserted = connection.Execute(insert + " SELECT * FROM " + name).status();
  arrow::Status status = scan->status.ok() ? inserted : scan->status;
  sqlite3_create_module(connection.handle(), name.c_str(), nullptr, nullptr);
  return status;
}

int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  switch (value.kind) {
    case Kind::kInteger:
      return sqlite3_bind_int64(statement, index, value.integer);
    case Kind::kReal:
      return sqlite3_bind_double(statement, index, value.real);
    case Kind::kText:
      return sqlite3_bind_text(statement, index, value.data, value.size, SQLITE_STATIC);
    case Kind::kBlob:
      return sqlite3_bind_blob(statement, index, value.data, value.size, SQLITE_STATIC);
    default:
      return sqlite3_bind_null(statement, index);
  }
}

// Inserts as many rows from `row` on as the statement has places for.
arrow::Status InsertBound(Connection& connection, sqlite3_stmt* statement, const Chunks& chunks,
                          int64_t& row) {
  const int places = sqlite3_bind_parameter_count(statement);
  for (int place = 0; place < places; ++row) {
    for (int column = 0; column < chunks.width(); ++column) {
      if (Bind(statement, ++place, chunks.at(row, column)) != SQLITE_OK) return connection.Error();
    }
  }
  ARROW_RETURN_NOT_OK(connection.Step(statement));
  sqlite3_reset(statement);
  return arrow::Status::OK();
}

arrow::Status InsertValues(Connection& connection, const std::string& insert, Chunks chunks) {
  constexpr int kRowsAtOnce = 16;  // Of at most 2,000 columns, under the limit of 32,766 places.
  const std::string tuple = "(" + Join(std::vector<std::string>(chunks.width(), "?"), ", ") + ")";
  const std::string tuples = Join(std::vector(kRowsAtOnce, tuple), ", ");
  ARROW_ASSIGN_OR_RAISE(const Statement one, connection.Prepare(insert + " VALUES " + tuple));
  ARROW_ASSIGN_OR_RAISE(const Statement many, connection.Prepare(insert + " VALUES " + tuples));
  do {
    ARROW_RETURN_NOT_OK(chunks.Next());
    for (int64_t row = 0; row < chunks.size();) {
      const Statement& statement = chunks.size() - row >= kRowsAtOnce ? many : one;
      ARROW_RETURN_NOT_OK(InsertBound(connection, statement.get(), chunks, row));
    }
  } while (chunks.size() > 0);
  return arrow::Status::OK();
}

}  // namespace

arrow::Status Load(Connection& connection, const sql::Dialect& dialect,
                   const sql::LoadRequest& request, BatchReader& rows) {
  const auto insert = request.lane == Lane::kArrow ? InsertFromScan : InsertValues;
  return insert(connection, sql::InsertInto(dialect, request.table, request.columns),
                Chunks(rows, request.columns, kChunkRows));
}

}  // namespace bowshot::sqlite

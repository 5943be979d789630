// The least that SQLite takes to hand over a table's values, or to store them.
//
//   read DATABASE TABLE THREADS   fetches every value, over parallel ranges of rowid
//   load DATABASE TABLE TARGET    holds the table's values in memory, then times their insertion

#include <chrono>
#include <ctime>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include <sqlite3.h>

#include "floor.h"

namespace bowshot::bench {
namespace {

using Database = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;
using Value = std::variant<std::monostate, int64_t, double, std::string_view>;

constexpr size_t kRowsPerInsert = 64;

Database Open(const char* path, int flags) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(path, &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Require(status == SQLITE_OK, sqlite3_errstr(status));
  return {handle, sqlite3_close};
}

Statement Prepare(const Database& database, const std::string& sql) {
  sqlite3_stmt* handle = nullptr;
  const int status = sqlite3_prepare_v2(database.get(), sql.c_str(), -1, &handle, nullptr);
  Require(status == SQLITE_OK, sqlite3_errmsg(database.get()));
  return {handle, sqlite3_finalize};
}

// Returns whether there is a row.
bool Step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  Require(status == SQLITE_ROW || status == SQLITE_DONE, sqlite3_errstr(status));
  return status == SQLITE_ROW;
}

// Text is valid until the next step.
Value Fetch(const Statement& statement, int column) {
  sqlite3_value* value = sqlite3_column_value(statement.get(), column);
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return static_cast<int64_t>(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    default:
      return std::string_view(static_cast<const char*>(sqlite3_value_blob(value)),
                              sqlite3_value_bytes(value));
  }
}

void Bind(const Statement& statement, int position, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    sqlite3_bind_int64(statement.get(), position, *integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    sqlite3_bind_double(statement.get(), position, *real);
  } else if (const auto* text = std::get_if<std::string_view>(&value)) {
    sqlite3_bind_text(statement.get(), position, text->data(), text->size(), SQLITE_STATIC);
  } else {
    sqlite3_bind_null(statement.get(), position);
  }
}

template <typename Consume>
void Scan(const char* path, const std::string& query, Consume consume) {
  const Database database = Open(path, SQLITE_OPEN_READONLY);
  const Statement statement = Prepare(database, query);
  const int columns = sqlite3_column_count(statement.get());
  while (Step(statement)) {
    for (int column = 0; column < columns; ++column) consume(Fetch(statement, column));
  }
}

void Read(const char* path, const std::string& table, int threads) {
  int64_t last = 0;
  Scan(path, "SELECT max(rowid) FROM " + table, [&](Value v) { last = std::get<int64_t>(v); });
  ReadInParallel(1, last + 1, threads, [&](int64_t begin, int64_t end) {
    const std::string range = std::to_string(begin) + " AND " + std::to_string(end - 1);
    Scan(path, "SELECT * FROM " + table + " WHERE rowid BETWEEN " + range, [](Value) {});
  });
}

std::string Repeat(const std::string& item, size_t count) {
  std::string list = item;
  for (size_t i = 1; i < count; ++i) list += "," + item;
  return list;
}

// Inserts `rows` rows with each statement, and returns the values that did not fill one.
std::span<const Value> Insert(const Database& database, const std::string& table, size_t rows,
                              std::span<const Value> values) {
  const size_t columns = sqlite3_column_count(Prepare(database, "SELECT * FROM " + table).get());
  // OR FAIL spares SQLite the journal that would undo one statement.
  const Statement insert = Prepare(database, "INSERT OR FAIL INTO " + table + " VALUES " +
                                                 Repeat("(" + Repeat("?", columns) + ")", rows));
  for (const size_t count = rows * columns; values.size() >= count;) {
    for (size_t i = 0; i < count; ++i) Bind(insert, i + 1, values[i]);
    Step(insert);
    sqlite3_reset(insert.get());
    values = values.subspan(count);
  }
  return values;
}

void Load(const char* path, const std::string& table, const char* target) {
  std::string create;
  Scan(path, "SELECT sql FROM sqlite_schema WHERE name = '" + table + "'",
       [&](Value sql) { create = std::get<std::string_view>(sql); });
  std::deque<std::string> texts;
  std::vector<Value> values;
  Scan(path, "SELECT * FROM " + table, [&](Value value) {
    if (auto* text = std::get_if<std::string_view>(&value)) *text = texts.emplace_back(*text);
    values.push_back(value);
  });

  const auto began = std::chrono::steady_clock::now();
  const std::clock_t cpu_began = std::clock();
  {
    const Database database = Open(target, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    Step(Prepare(database, "BEGIN"));
    Step(Prepare(database, create));
    Insert(database, table, 1, Insert(database, table, kRowsPerInsert, values));
    Step(Prepare(database, "COMMIT"));
  }
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
  const double cpu = static_cast<double>(std::clock() - cpu_began) / CLOCKS_PER_SEC;
  std::printf("{\"wall\": %f, \"cpu\": %f}\n", wall.count(), cpu);
}

}  // namespace
}  // namespace bowshot::bench

int main(int argc, char** argv) {
  using namespace bowshot::bench;
  Require(argc == 5, "Usage: bench_sqlite_floor read|load DATABASE TABLE THREADS|TARGET");
  if (std::string_view(argv[1]) == "read") {
    Read(argv[2], argv[3], std::stoi(argv[4]));
  } else {
    Load(argv[2], argv[3], argv[4]);
  }
}

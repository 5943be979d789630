#include "connector/adbc/duckdb/ingest.h"

#include <algorithm>
#include <string>
#include <vector>

#include <arrow/type.h>

#include "connector/adbc/duckdb/catalog.h"
#include "connector/adbc/duckdb/types.h"
#include "connector/adbc/readers.h"
#include "connector/adbc/vendor.h"
#include "core/cast.h"
#include "core/strings.h"
#include "sql/insert.h"

namespace bowshot::adbc::duckdb {
namespace {

// An append is a single task, and if one of DuckDB's threads takes it, the caller spins until it
// is done. The setting is the database's, so it is left alone where others may need the threads.
class OneThread {
 public:
  explicit OneThread(Connection& connection) : connection_(connection) {
    if (!connection.alone()) return;
    const auto current = connection.QueryText("SELECT current_setting('threads')");
    if (current.ok() && connection.Execute("SET threads = 1").ok()) threads_ = current->at(0).at(0);
  }
  ~OneThread() {
    if (!threads_.empty()) std::ignore = connection_.Execute("SET threads = " + threads_);
  }

 private:
  Connection& connection_;
  std::string threads_;
};

arrow::Result<int64_t> CountRows(Connection& connection, const sql::TableName& table) {
  ARROW_ASSIGN_OR_RAISE(const Rows count, connection.QueryText("SELECT count(*) FROM " +
                                                               sql::Dialect().Quote(table)));
  return ParseInteger(count.at(0).at(0)).value_or(-1);
}

arrow::Status Append(Connection& connection, const sql::TableName& table,
                     const std::vector<sql::Column>& columns, BatchReader& rows) {
  Values options = IngestOptions(table, ADBC_INGEST_OPTION_MODE_APPEND);
  if (table.catalog == "temp") {
    options = IngestOptions({.name = table.name}, ADBC_INGEST_OPTION_MODE_APPEND);
    options[ADBC_INGEST_OPTION_TEMPORARY] = ADBC_OPTION_VALUE_ENABLED;
  }
  TransformedRows carried(
      rows, columns.size(), [&](const std::shared_ptr<arrow::Array>& values, int i) {
        return CastExactly(values, columns[i].field->type(), columns[i].field->name());
      });
  const OneThread one_thread(connection);
  ARROW_ASSIGN_OR_RAISE(const int64_t before, CountRows(connection, table));
  ARROW_ASSIGN_OR_RAISE(const int64_t sent,
                        connection.Ingest(options, arrow::schema(sql::FieldsOf(columns)), carried));
  const auto after = CountRows(connection, table);
  if (after.ok() && *after == before + sent) return arrow::Status::OK();
  return arrow::Status::IOError("DuckDB did not store all rows, and its driver does not say why. ",
                                "The disk may be full; --lane off shows the cause");
}

}  // namespace

// The driver appends by position, and hides the error of a violated constraint. So whatever is
// not a plain append goes through a temporary table.
arrow::Status IngestRows(Connection& connection, const sql::Dialect& dialect,
                         const sql::LoadRequest& request, BatchReader& rows) {
  std::vector<sql::Column> carried = request.columns;
  for (sql::Column& column : carried) {
    column.field = arrow::field(column.field->name(), Transported(column.field->type()));
    column.type_name = TypeName(*column.field->type());
  }
  ARROW_ASSIGN_OR_RAISE(const sql::Table table, DescribeTable(connection, request.table));
  ARROW_ASSIGN_OR_RAISE(const bool constrained, HasConstraints(connection, table.name));
  const auto same = [](const sql::Column& a, const sql::Column& b) {
    return a.field->name() == b.field->name() && a.type_name == ParseTypeName(b.type_name).name;
  };
  if (!constrained && std::ranges::equal(carried, table.columns, same)) {
    return Append(connection, table.name, carried, rows);
  }

  const sql::TableName interim{"temp", "main", "_bowshot_" + RandomHex(12)};
  const std::string quoted = dialect.Quote(interim);
  std::vector<std::string> definitions;
  definitions.reserve(carried.size());
  for (const auto& column : carried)
    definitions.push_back(Quote(column.field->name()) + " " + column.type_name);
  ARROW_RETURN_NOT_OK(connection.Execute("CREATE TEMPORARY TABLE " + quoted + " (" +
                                         Join(definitions, ", ") + ")"));
  ARROW_RETURN_NOT_OK(Append(connection, interim, carried, rows));
  ARROW_RETURN_NOT_OK(connection.Execute(sql::InsertInto(dialect, table.name, request.columns) +
                                         " SELECT * FROM " + quoted));
  return connection.Execute("DROP TABLE " + quoted).status();
}

}  // namespace bowshot::adbc::duckdb

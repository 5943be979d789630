#include "connector/mysql/target.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/mysql/catalog.h"
#include "connector/mysql/dialect.h"
#include "connector/mysql/load_data.h"
#include "connector/mysql/result_reader.h"
#include "connector/mysql/value_checks.h"
#include "core/context.h"
#include "core/strings.h"
#include "sql/catalog.h"
#include "sql/insert.h"
#include "sql/target.h"

namespace bowshot::mysql {
namespace {

// Whatever the server's defaults: a value that does not fit is an error, a 0 in an AUTO_INCREMENT
// column stays 0, and sorting looks at the whole of a key.
constexpr std::string_view kLoadSettings =
    "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
    "sql_safe_updates = 0, sql_notes = 1, sql_quote_show_create = 1, max_sort_length = 4096";

constexpr int kMostLoaders = 8;
constexpr int64_t kMostBytesPerStatement = 8 << 20;

// Passes batches on once CheckValues() has taken them.
class CheckedRows final : public BatchReader {
 public:
  CheckedRows(BatchReader& rows, const std::vector<ResultColumn>& columns, Connection& connection)
      : rows_(rows), columns_(columns), connection_(connection) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    ARROW_ASSIGN_OR_RAISE(auto batch, rows_.Next());
    for (int i = 0; batch != nullptr && i < batch->num_columns(); ++i) {
      ARROW_RETURN_NOT_OK(CheckValues(*batch->column(i), columns_[i], connection_));
    }
    return batch;
  }

 private:
  BatchReader& rows_;
  const std::vector<ResultColumn>& columns_;
  Connection& connection_;
};

class MySqlSession final : public sql::Session {
 public:
  MySqlSession(std::unique_ptr<Connection> connection, const sql::Dialect& dialect,
               Context& context)
      : connection_(std::move(connection)), dialect_(dialect), context_(context) {}

  arrow::Result<int64_t> Execute(const std::string& statement) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t changed, connection_->Execute(statement));
    if (statement.starts_with("INSERT") || statement.starts_with("UPDATE")) {
      ARROW_RETURN_NOT_OK(connection_->CheckWarnings());
    }
    return changed;
  }

  arrow::Result<int64_t> ExecuteAll(const std::string& statements) override {
    return connection_->ExecuteAll(statements);
  }

  arrow::Status Transact(Step step) override {
    if (step == Step::kCommit) return connection_->Commit();
    return connection_->Execute(step == Step::kBegin ? "START TRANSACTION" : "ROLLBACK").status();
  }

  arrow::Result<std::unique_ptr<BatchReader>> Query(
      const std::string& select, const std::shared_ptr<arrow::Schema>& /*schema*/) override {
    return ReadResult(connection_, select, Protocol::kBinary, InvalidDates::kRefuse, context_);
  }

  arrow::Result<sql::Table> Describe(const sql::TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(CatalogTable described, LookUpTable(*connection_, name));
    if (!described.table.exists) return described.table;
    ARROW_RETURN_NOT_OK(DescribeForLoad(*connection_, described));
    if (!described.engine.empty() && !described.innodb()) {
      return arrow::Status::Invalid(
          "table ", described.table.name.ToString(), " uses the ", described.engine,
          " engine, so a failed load could not be undone. Convert it with ALTER TABLE ... ENGINE = "
          "InnoDB");
    }
    return described.table;
  }

  arrow::Result<std::vector<std::string>> ListTables(const sql::TableName& table,
                                                     const std::string& prefix) override {
    return mysql::ListTables(*connection_, table.schema, prefix);
  }

  arrow::Status Lock(const sql::TableName& table) override {
    // A lock's name has at most 64 characters.
    const std::string name =
        "CONCAT('bowshot.', SHA2(LOWER(" + TextLiteral(table.ToString()) + "), 224))";
    while (true) {
      ARROW_RETURN_NOT_OK(context_.CheckStop());
      ARROW_ASSIGN_OR_RAISE(const Rows got,
                            connection_->Query("SELECT GET_LOCK(" + name + ", 86400)"));
      if (got.at(0).at(0) == "1") return arrow::Status::OK();
    }
  }

  arrow::Status Load(const sql::LoadRequest& request, BatchReader& rows) override {
    std::vector<ResultColumn> columns;
    columns.reserve(request.columns.size());
    for (const sql::Column& column : request.columns) {
      columns.push_back(
          {column.field->name(),
           ColumnType::Parse(column.type_name).value_or(ColumnType::Named("longtext"))});
    }
    CheckedRows checked(rows, columns, *connection_);
    if (request.lane == Lane::kRows) return sql::InsertRows(*this, dialect_, request, checked);
    return LoadData(LoadDataStatement(dialect_.Quote(request.table), columns), checked);
  }

 private:
  // Many statements, so that a fault shows early and no undo log grows large.
  arrow::Status LoadData(const std::string& statement, BatchReader& rows) {
    context_.Debug(statement);
    const int64_t limit = std::min(kMostBytesPerStatement, context_.worker_memory() / 8);
    TextBuffer data;
    int64_t count = 0;
    for (bool more = true; more;) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, rows.Next());
      more = batch != nullptr;
      if (more) {
        ARROW_RETURN_NOT_OK(PrintLoadRows(*batch, data));
        count += batch->num_rows();
      }
      if (count == 0 || (more && std::ssize(data) < limit)) continue;
      // LOCAL turns errors into warnings, and skips rows whose key is taken.
      ARROW_ASSIGN_OR_RAISE(const int64_t stored, connection_->LoadData(statement, data.view()));
      ARROW_RETURN_NOT_OK(connection_->CheckWarnings());
      if (stored != count)
        return arrow::Status::IOError("MySQL stored ", stored, " of ", count, " rows");
      data.clear();
      count = 0;
    }
    return arrow::Status::OK();
  }

  const std::shared_ptr<Connection> connection_;
  const sql::Dialect& dialect_;
  Context& context_;
};

class MySqlDatabase final : public sql::Database {
 public:
  MySqlDatabase(Endpoint endpoint, Context& context)
      : endpoint_(std::move(endpoint)), context_(context) {}

  const sql::Dialect& dialect() const override { return dialect_; }
  sql::DatabaseTraits traits() const override { return {.max_loaders = kMostLoaders}; }
  std::string Resource(const sql::TableName& table) const override {
    return ResourceOf(server_, table);
  }

  LaneOffer Lanes(const std::vector<sql::Column>& /*columns*/) const override {
    return {.bulk = "LOAD DATA LOCAL",
            .has_rows_lane = true,
            .connection_obstacle = loads_local_data_ ? "" : "the server has local_infile off"};
  }

  arrow::Result<std::unique_ptr<sql::Session>> Connect() override {
    ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(endpoint_, context_));
    ARROW_RETURN_NOT_OK(connection->Execute(kLoadSettings));
    const std::lock_guard lock(mutex_);
    if (server_.empty()) ARROW_RETURN_NOT_OK(Learn(*connection));
    return std::make_unique<MySqlSession>(std::move(connection), dialect_, context_);
  }

 private:
  arrow::Status Learn(Connection& connection) {
    ARROW_ASSIGN_OR_RAISE(std::string collation, ExactCollation(connection));
    dialect_ = MakeDialect(std::move(collation));
    ARROW_ASSIGN_OR_RAISE(const Rows settings, connection.Query("SELECT @@local_infile"));
    loads_local_data_ = settings.at(0).at(0) == "1";
    server_ = connection.server();
    return arrow::Status::OK();
  }

  const Endpoint endpoint_;
  Context& context_;

  // Set by the first connection.
  std::mutex mutex_;
  std::string server_;
  sql::Dialect dialect_ = MakeDialect();
  bool loads_local_data_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Endpoint endpoint, Endpoint::Parse(location));
  return sql::MakeTarget(std::make_unique<MySqlDatabase>(std::move(endpoint), context), request,
                         context);
}

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Endpoint endpoint, Endpoint::Parse(location));
  return sql::MakeCatalog(std::make_unique<MySqlDatabase>(std::move(endpoint), context));
}

}  // namespace bowshot::mysql

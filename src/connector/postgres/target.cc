#include "connector/postgres/target.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/postgres/connection.h"
#include "connector/postgres/describe.h"
#include "connector/postgres/dialect.h"
#include "connector/postgres/load.h"
#include "connector/postgres/options.h"
#include "connector/postgres/projection.h"
#include "connector/postgres/tuple_stream.h"
#include "core/context.h"
#include "core/strings.h"
#include "core/types.h"
#include "sql/catalog.h"
#include "sql/target.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;

// More than this many COPYs into one table mostly wait for each other.
constexpr int kMostLoaders = 8;

// A stream that leaves its connection idle, and its transaction alive, however much was read.
class DrainedStream final : public TupleStream {
 public:
  DrainedStream(Connection& connection, std::unique_ptr<TupleStream> stream)
      : connection_(connection), stream_(std::move(stream)) {}
  ~DrainedStream() override { std::ignore = connection_.Finish(); }

  arrow::Result<std::span<Cursor>> Next() override { return stream_->Next(); }

 private:
  Connection& connection_;
  const std::unique_ptr<TupleStream> stream_;
};

class PostgresSession final : public sql::Session {
 public:
  PostgresSession(std::shared_ptr<Connection> connection, Context& context)
      : connection_(std::move(connection)), context_(context) {}

  Status Load(const sql::LoadRequest& request, BatchReader& rows) override {
    return LoadRows(*connection_, request, rows, context_);
  }

  arrow::Result<int64_t> Execute(const std::string& statement) override {
    ARROW_ASSIGN_OR_RAISE(const Rows result, connection_->Execute(statement));
    return ParseInteger(PQcmdTuples(result.get())).value_or(-1);
  }

  Status Transact(Step step) override {
    if (step == Step::kBegin) return Execute("BEGIN").status();
    if (step == Step::kRollback) return Execute("ROLLBACK").status();
    ARROW_ASSIGN_OR_RAISE(const Rows result, connection_->Execute("COMMIT"));
    // The server answers the commit of a failed transaction with a rollback, and no error.
    const bool committed = std::string_view(PQcmdStatus(result.get())) == "COMMIT";
    return committed ? Status::OK() : Status::IOError("the server rolled the transaction back");
  }

  arrow::Result<std::unique_ptr<BatchReader>> Query(
      const std::string& select, const std::shared_ptr<arrow::Schema>& schema) override {
    ARROW_ASSIGN_OR_RAISE(std::vector<Attribute> attributes, connection_->Describe(select));
    std::vector<std::string> names;
    std::vector<std::string> expressions;
    std::vector<ReadColumn> columns;
    for (Attribute& attribute : attributes) {
      const auto& wanted = schema->field(static_cast<int>(names.size()));
      attribute.name = names.emplace_back("c").append(std::to_string(columns.size()));
      auto [expression, column] = ProjectAs(attribute, *wanted);
      expressions.push_back(std::move(expression));
      columns.push_back(std::move(column));
    }
    ARROW_ASSIGN_OR_RAISE(auto tuples,
                          SelectRows(*connection_, "SELECT " + Join(expressions, ", ") + " FROM (" +
                                                       select + ") q (" + Join(names, ", ") + ")"));
    return DecodeTuples(std::make_unique<DrainedStream>(*connection_, std::move(tuples)),
                        std::move(columns), context_);
  }

  arrow::Result<sql::Table> Describe(const sql::TableName& name) override {
    return DescribeTable(connection_->catalog(), name);
  }

  arrow::Result<std::vector<std::string>> ListTables(const sql::TableName& table,
                                                     const std::string& prefix) override {
    return postgres::ListTables(connection_->catalog(), table, prefix);
  }

  Status Lock(const sql::TableName& table) override {
    return Execute(LockStatement(table)).status();
  }

  arrow::Result<std::map<std::string, std::string>> HoldSnapshot() override {
    // Under its usual name, it would not keep other runs from swapping tables that it has yet to
    // read.
    ARROW_ASSIGN_OR_RAISE(
        const auto ids, connection_->catalog().List(
                            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL "
                            "application_name = 'bowshot snapshot'; SELECT pg_export_snapshot()"));
    return std::map<std::string, std::string>{{std::string(kSnapshot.name), ids.front()}};
  }

 private:
  const std::shared_ptr<Connection> connection_;
  Context& context_;
};

class PostgresDatabase final : public sql::Database {
 public:
  PostgresDatabase(Login login, std::string table, Context& context)
      : login_(std::move(login)), table_(std::move(table)), context_(context) {}

  const sql::Dialect& dialect() const override { return dialect_; }

  sql::DatabaseTraits traits() const override {
    return {.native = std::string(kDialectName), .max_loaders = kMostLoaders};
  }

  std::string Resource(const sql::TableName& table) const override {
    return ResourceName(identity_, table);
  }

  LaneOffer Lanes(const std::vector<sql::Column>& columns) const override {
    LaneOffer offer{.bulk = "binary COPY", .has_rows_lane = true};
    if (row_security_) offer.connection_obstacle = "COPY cannot apply row-level security";
    for (const sql::Column& column : columns) {
      const Type* type = catalog().Known(Label(*column.field, kSourceTypeKey).value_or(""));
      if (type == nullptr || type->binary) continue;
      offer.schema_obstacle = "column " + Quote(column.field->name()) + " is of type " +
                              type->name + ", which has no binary form";
    }
    return offer;
  }

  arrow::Result<std::unique_ptr<sql::Session>> Connect() override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<Connection> connection, OpenConnection());
    if (identity_.empty()) ARROW_RETURN_NOT_OK(Inspect(*connection));
    if (control_.expired()) control_ = connection;
    return std::make_unique<PostgresSession>(std::move(connection), context_);
  }

  arrow::Result<std::unique_ptr<sql::Loader>> OpenLoader() override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<Connection> connection, OpenConnection());
    return std::make_unique<PostgresSession>(std::move(connection), context_);
  }

 private:
  arrow::Result<std::unique_ptr<Connection>> OpenConnection() const {
    ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(login_, context_));
    // A load must see all that its loaders have committed, whatever the server's default. The
    // session that holds the lock is idle while they work.
    const bool may_expire = PQserverVersion(connection->get()) >= 140000;
    ARROW_RETURN_NOT_OK(connection->Execute(
        Connection::Settings("SESSION") + (may_expire ? "SET idle_session_timeout = 0; " : "") +
        "SET default_transaction_isolation = 'read committed'; SET jit = off"));
    return connection;
  }

  // Is given the first connection, before there is a second thread.
  Status Inspect(Connection& connection) {
    login_ = login_.PinnedTo(connection.get());
    if (!table_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto name, sql::TableName::Parse(table_));
      ARROW_ASSIGN_OR_RAISE(const auto relation, connection.catalog().Find(name));
      row_security_ = relation && relation->row_security;
    }
    return connection.catalog().Identity().Value(&identity_);
  }

  // The run's own session is open and idle whenever types are asked about.
  SystemCatalog& catalog() const { return control_.lock()->catalog(); }

  Login login_;
  const std::string table_;  // Empty for a catalog.
  Context& context_;
  const sql::Dialect dialect_ = LoadDialect([this]() -> SystemCatalog& { return catalog(); });

  std::weak_ptr<Connection> control_;
  std::string identity_;
  bool row_security_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Login login, Login::Parse(location));
  std::ignore = context.options().Text(kReplaceNul);  // It applies, though loaders read it later.
  return sql::MakeTarget(
      std::make_unique<PostgresDatabase>(std::move(login), request.table, context), request,
      context);
}

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Login login, Login::Parse(location));
  return sql::MakeCatalog(std::make_unique<PostgresDatabase>(std::move(login), "", context));
}

}  // namespace bowshot::postgres

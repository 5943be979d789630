#include "connector/adbc/target.h"

#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/type.h>

#include "connector/adbc/duckdb/file.h"
#include "connector/adbc/readers.h"
#include "connector/adbc/reading.h"
#include "connector/adbc/site.h"
#include "core/context.h"
#include "core/location.h"
#include "core/strings.h"
#include "sql/catalog.h"
#include "sql/conform.h"
#include "sql/insert.h"
#include "sql/select.h"
#include "sql/target.h"

namespace bowshot::adbc {
namespace {

class DriverSession final : public sql::Session {
 public:
  DriverSession(std::unique_ptr<Connection> connection, const Vendor& vendor)
      : connection_(std::move(connection)), vendor_(vendor), dialect_(vendor.dialect()) {}

  arrow::Result<int64_t> Execute(const std::string& statement) override {
    return connection_->Execute(statement);
  }

  arrow::Result<int64_t> ExecuteAll(const std::string& statements) override {
    int64_t total = 0;
    for (const std::string& piece : vendor_.Pieces(statements)) {
      ARROW_ASSIGN_OR_RAISE(const int64_t changed, Execute(piece));
      total = changed < 0 || total < 0 ? -1 : total + changed;
    }
    return total;
  }

  arrow::Status Transact(Step step) override { return vendor_.Transact(*connection_, step); }

  arrow::Result<std::unique_ptr<BatchReader>> Query(
      const std::string& select, const std::shared_ptr<arrow::Schema>& schema) override {
    const ReadRequest request{
        .query = select, .declared = schema->fields(), .native = vendor_.native()};
    ARROW_ASSIGN_OR_RAISE(auto outputs, vendor_.Outputs(*connection_, select, {}, request));
    for (int i = 0; i < std::ssize(outputs) && i < schema->num_fields(); ++i) {
      if (outputs[i].guessed)
        outputs[i].field = outputs[i].field->WithType(schema->field(i)->type());
    }
    sql::Select exact = sql::Select::Of(dialect_, request, {});
    if (!ReadAsTheyAre(outputs)) exact.columns = SelectList(dialect_, outputs);
    ARROW_ASSIGN_OR_RAISE(
        auto rows, ReadOutputs(vendor_, connection_, exact.ToSql(dialect_), outputs, Lane::kArrow));
    return sql::Conform(std::move(rows), schema);
  }

  arrow::Result<sql::Table> Describe(const sql::TableName& name) override {
    return vendor_.Describe(*connection_, name);
  }

  arrow::Result<std::vector<std::string>> ListTables(const sql::TableName& table,
                                                     const std::string& prefix) override {
    return vendor_.ListTables(*connection_, table, prefix);
  }

  arrow::Status Lock(const sql::TableName& table) override {
    return vendor_.Lock(*connection_, table);
  }

  // The driver knows the database's types. Where it cannot ingest, standard names must do.
  arrow::Status Create(const sql::TableName& table,
                       const std::vector<sql::Column>& columns) override {
    if (connection_->context().job().lane != LaneSwitch::kOff && connection_->CanIngest()) {
      OneBatch none(nullptr);
      const auto created = connection_->Ingest(IngestOptions(table, ADBC_INGEST_OPTION_MODE_CREATE),
                                               arrow::schema(sql::FieldsOf(columns)), none);
      if (!created.status().IsNotImplemented()) return created.status();
    }
    std::vector<std::string> definitions;
    definitions.reserve(columns.size());
    for (const sql::Column& column : columns) {
      definitions.push_back(dialect_.Quote(column.field->name()) + " " + column.type_name +
                            (column.field->nullable() ? "" : " NOT NULL"));
    }
    return Execute("CREATE TABLE " + dialect_.Quote(table) + " (" + Join(definitions, ", ") + ")")
        .status();
  }

  arrow::Status Load(const sql::LoadRequest& request, BatchReader& rows) override {
    TransformedRows checked(
        rows, request.columns.size(),
        [&](const std::shared_ptr<arrow::Array>& values,
            int i) -> arrow::Result<std::shared_ptr<arrow::Array>> {
          ARROW_RETURN_NOT_OK(vendor_.Check(values, request.columns[i], request.lane));
          return values;
        });
    if (request.lane == Lane::kRows) return sql::InsertRows(*this, dialect_, request, checked);
    return vendor_.Ingest(*connection_, *this, request, checked);
  }

 private:
  const std::shared_ptr<Connection> connection_;
  const Vendor& vendor_;
  const sql::Dialect& dialect_;
};

class DriverDatabase final : public sql::Database {
 public:
  DriverDatabase(Site site, Context& context) : site_(std::move(site)), context_(context) {}

  const sql::Dialect& dialect() const override { return site_.vendor->dialect(); }
  sql::DatabaseTraits traits() const override { return {.native = site_.vendor->native()}; }
  std::string Resource(const sql::TableName& table) const override {
    return site_.vendor->Resource(site_.handle->settings(), table);
  }

  LaneOffer Lanes(const std::vector<sql::Column>& columns) const override {
    return {.bulk = "ADBC bulk ingest",
            .has_rows_lane = true,
            .connection_obstacle = ingests_ ? "" : "the driver has no bulk ingest",
            .schema_obstacle = site_.vendor->Obstacle(columns)};
  }

  // With one loader, sessions are opened on one thread.
  arrow::Result<std::unique_ptr<sql::Session>> Connect() override {
    ARROW_ASSIGN_OR_RAISE(auto connection, site_.Connect(context_));
    ingests_ = connection->CanIngest();
    return std::make_unique<DriverSession>(std::move(connection), *site_.vendor);
  }

 private:
  const Site site_;
  Context& context_;
  bool ingests_ = false;
};

arrow::Result<std::unique_ptr<Catalog>> CatalogFor(const Location& location, Site::Use use,
                                                   Context& context) {
  ARROW_ASSIGN_OR_RAISE(Site site, Site::Open(location, use, context));
  return sql::MakeCatalog(std::make_unique<DriverDatabase>(std::move(site), context));
}

// Opens a DuckDB file anew for each call, so that no lock is held against the copies in between.
class FileCatalog final : public Catalog, public SqlCatalog {
 public:
  FileCatalog(Location location, std::unique_ptr<Catalog> in_memory, Context& context)
      : location_(std::move(location)), in_memory_(std::move(in_memory)), context_(context) {}

  arrow::Result<std::vector<CatalogEntry>> List() override {
    ARROW_ASSIGN_OR_RAISE(const auto file, CatalogFor(location_, Site::Use::kPlanLoad, context_));
    return file->List();
  }

  arrow::Result<int64_t> Execute(const std::string& statements) override {
    ARROW_ASSIGN_OR_RAISE(const auto file, CatalogFor(location_, Site::Use::kLoad, context_));
    return file->sql()->Execute(statements);
  }

  SqlCatalog* sql() override { return this; }
  arrow::Result<std::string> DefaultSchema() override { return in_memory_->sql()->DefaultSchema(); }
  std::string Identifier(std::string_view name) const override {
    return in_memory_->sql()->Identifier(name);
  }
  arrow::Result<std::string> Literal(const arrow::Scalar& value) const override {
    return in_memory_->sql()->Literal(value);
  }
  arrow::Result<std::string> Condition(const KeyRange& range) const override {
    return in_memory_->sql()->Condition(range);
  }
  arrow::Result<Values> HoldSnapshot() override { return Values(); }

 private:
  const Location location_;
  const std::unique_ptr<Catalog> in_memory_;
  Context& context_;
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(
      Site site,
      Site::Open(location, request.dry_run ? Site::Use::kPlanLoad : Site::Use::kLoad, context));
  return sql::MakeTarget(std::make_unique<DriverDatabase>(std::move(site), context), request,
                         context);
}

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context) {
  if (location.scheme != "duckdb") return CatalogFor(location, Site::Use::kLoad, context);
  ARROW_ASSIGN_OR_RAISE(auto in_memory,
                        CatalogFor({.scheme = "duckdb"}, Site::Use::kRead, context));
  if (duckdb::IsInMemory(location)) return in_memory;
  return std::make_unique<FileCatalog>(location, std::move(in_memory), context);
}

}  // namespace bowshot::adbc

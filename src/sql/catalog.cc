#include "sql/catalog.h"

#include <algorithm>
#include <utility>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/key_range.h"
#include "core/strings.h"
#include "sql/load_plan.h"
#include "sql/query.h"
#include "sql/select.h"

namespace bowshot::sql {
namespace {

class DatabaseCatalog final : public Catalog, public SqlCatalog {
 public:
  DatabaseCatalog(std::unique_ptr<Database> database, std::unique_ptr<Session> session)
      : database_(std::move(database)),
        session_(std::move(session)),
        dialect_(database_->dialect()) {}

  arrow::Result<std::vector<CatalogEntry>> List() override {
    ARROW_ASSIGN_OR_RAISE(auto rows, QueryTexts(*session_, std::string(dialect_.list_tables), 3));
    std::ranges::sort(rows);
    std::vector<CatalogEntry> entries;
    for (auto& row : rows) {
      if (row[1].starts_with(kStagingPrefix)) continue;
      entries.push_back(
          {std::move(row[0]), std::move(row[1]), Lower(row[2]) == "view" ? "view" : "table"});
    }
    return entries;
  }

  SqlCatalog* sql() override { return this; }

  arrow::Result<int64_t> Execute(const std::string& statements) override {
    return session_->ExecuteAll(statements);
  }

  arrow::Result<std::string> DefaultSchema() override {
    ARROW_ASSIGN_OR_RAISE(Table table, session_->Describe({.name = std::string(kStagingPrefix)}));
    return std::move(table.name.schema);
  }

  std::string Identifier(std::string_view name) const override { return dialect_.Quote(name); }

  arrow::Result<std::string> Literal(const arrow::Scalar& value) const override {
    return dialect_.Literal(value, *arrow::field("value", value.type));
  }

  arrow::Result<std::string> Condition(const KeyRange& range) const override {
    const auto& bound = range.lower != nullptr ? range.lower : range.upper;
    const auto field = arrow::field(range.column, bound != nullptr ? bound->type : arrow::null());
    return InRange(dialect_, dialect_.Quote(range.column), *field, range);
  }

  arrow::Result<std::map<std::string, std::string>> HoldSnapshot() override {
    if (snapshot_ == nullptr) {
      ARROW_ASSIGN_OR_RAISE(auto session, database_->Connect());
      ARROW_ASSIGN_OR_RAISE(snapshot_options_, session->HoldSnapshot());
      snapshot_ = std::move(session);
    }
    return snapshot_options_;
  }

 private:
  const std::unique_ptr<Database> database_;
  const std::unique_ptr<Session> session_;
  const Dialect& dialect_;
  std::unique_ptr<Session> snapshot_;
  std::map<std::string, std::string> snapshot_options_;
};

}  // namespace

arrow::Result<std::unique_ptr<Catalog>> MakeCatalog(std::unique_ptr<Database> database) {
  ARROW_ASSIGN_OR_RAISE(auto session, database->Connect());
  return std::make_unique<DatabaseCatalog>(std::move(database), std::move(session));
}

}  // namespace bowshot::sql

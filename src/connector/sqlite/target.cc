#include "connector/sqlite/target.h"

#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <sqlite3.h>

#include "connector/sqlite/catalog.h"
#include "connector/sqlite/cursor.h"
#include "connector/sqlite/dialect.h"
#include "connector/sqlite/file.h"
#include "connector/sqlite/load.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "sql/catalog.h"
#include "sql/target.h"

namespace bowshot::sqlite {
namespace {

bool Exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

// Reads each column of each batch in the first form that fits it.
class FittingReader final : public BatchReader {
 public:
  FittingReader(Cursor cursor, arrow::FieldVector fields)
      : cursor_(std::move(cursor)), fields_(std::move(fields)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    ARROW_RETURN_NOT_OK(cursor_.Fetch());
    if (cursor_.rows() == 0) return nullptr;
    arrow::FieldVector fields = fields_;
    arrow::ArrayVector arrays(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      for (const Form& form : FormsOf(*fields[i])) {
        ARROW_ASSIGN_OR_RAISE(arrays[i], Decode(cursor_.columns()[i], form));
        if (arrays[i] != nullptr) break;
      }
      fields[i] = fields[i]->WithType(arrays[i]->type());
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), cursor_.rows(),
                                    std::move(arrays));
  }

 private:
  Cursor cursor_;
  const arrow::FieldVector fields_;
};

class SqliteSession final : public sql::Session {
 public:
  SqliteSession(std::string path, const sql::Dialect& dialect, Context& context)
      : path_(std::move(path)), dialect_(dialect), context_(context) {}

  // A failed run leaves no empty file behind.
  ~SqliteSession() override {
    if (!created_ || connection_ == nullptr || !Transact(Step::kRollback).ok()) return;
    // Under the lock, so that a run that is waiting for it will notice. The journal's name may
    // soon be that run's.
    sqlite3_busy_handler(connection_->handle(), nullptr, nullptr);
    std::error_code error;
    if (std::filesystem::file_size(path_, error) == 0 &&
        Execute("PRAGMA journal_mode = MEMORY").ok() && Execute("BEGIN IMMEDIATE").ok() &&
        !HasMoved() && std::filesystem::file_size(path_, error) == 0) {
      std::filesystem::remove(path_, error);
    }
  }

  arrow::Status Open() {
    created_ = path_ != ":memory:" && !Exists(path_);
    ARROW_ASSIGN_OR_RAISE(connection_,
                          Connection::Open(path_, Connection::Access::kWrite, context_));
    // A system call writes each page, so larger ones load faster.
    if (created_) ARROW_RETURN_NOT_OK(Execute("PRAGMA page_size = 16384"));
    return Within(path_,
                  Execute("PRAGMA cache_size = -" + std::to_string(context_.worker_memory() / 4096))
                      .status());
  }

  arrow::Result<int64_t> Execute(const std::string& statement) override {
    return connection_->Execute(statement);
  }

  arrow::Result<int64_t> ExecuteAll(const std::string& statements) override {
    const bool in_transaction = InTransaction();
    ARROW_ASSIGN_OR_RAISE(const int64_t changed, connection_->ExecuteAll(statements));
    if (InTransaction() == in_transaction) return changed;
    return arrow::Status::Invalid(
        "the statements must not end a transaction that they did not begin, or leave one open");
  }

  arrow::Status Transact(Step step) override {
    if (step == Step::kCommit) return Execute("COMMIT").status();
    if (step == Step::kRollback) {
      // Some errors have rolled back already.
      return InTransaction() ? Execute("ROLLBACK").status() : arrow::Status::OK();
    }
    while (true) {
      const arrow::Status begun = Execute("BEGIN IMMEDIATE").status();
      if (!HasMoved()) return Within(path_, begun);
      ARROW_RETURN_NOT_OK(Open());
    }
  }

  arrow::Result<std::unique_ptr<BatchReader>> Query(
      const std::string& select, const std::shared_ptr<arrow::Schema>& schema) override {
    ARROW_ASSIGN_OR_RAISE(Statement statement, connection_->Prepare(select));
    return std::make_unique<FittingReader>(
        Cursor(*connection_, std::move(statement), context_.batch_bytes()), schema->fields());
  }

  arrow::Result<sql::Table> Describe(const sql::TableName& name) override {
    const TextQuery query = [&](const std::string& select) { return connection_->Rows(select); };
    ARROW_ASSIGN_OR_RAISE(Relation relation, sqlite::Describe(query, name));
    sql::Table& table = relation.table;
    if (relation.is_view)
      return arrow::Status::Invalid(Quote(table.name.name), " is a view, not a table");
    for (sql::Column& column : table.columns) {
      const char* collation = nullptr;
      sqlite3_table_column_metadata(connection_->handle(), "main", table.name.name.c_str(),
                                    column.field->name().c_str(), nullptr, &collation, nullptr,
                                    nullptr, nullptr);
      if (collation != nullptr && !EqualIgnoringCase(collation, "binary")) {
        column.type_name += " COLLATE " + Quote(collation);
      }
    }
    return std::move(table);
  }

  arrow::Result<std::vector<std::string>> ListTables(const sql::TableName& /*table*/,
                                                     const std::string& /*prefix*/) override {
    return std::vector<std::string>{};
  }

  arrow::Status Lock(const sql::TableName& /*table*/) override { return arrow::Status::OK(); }

  arrow::Status Load(const sql::LoadRequest& request, BatchReader& rows) override {
    return sqlite::Load(*connection_, dialect_, request, rows);
  }

 private:
  bool InTransaction() const { return sqlite3_get_autocommit(connection_->handle()) == 0; }

  bool HasMoved() const {
    int moved = 0;
    sqlite3_file_control(connection_->handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
  }

  const std::string path_;
  const sql::Dialect& dialect_;
  Context& context_;
  std::unique_ptr<Connection> connection_;
  bool created_ = false;
};

class SqliteDatabase final : public sql::Database {
 public:
  SqliteDatabase(std::string path, bool dry_run, Context& context)
      : path_(std::move(path)), dry_run_(dry_run), context_(context) {
    // Writing to the file would wait for the run's own reader.
    const auto source = Location::Parse(context.job().source);
    std::error_code ignored;
    dialect_.always_stage =
        source.ok() && std::filesystem::equivalent(source->path, path_, ignored);
  }

  const sql::Dialect& dialect() const override { return dialect_; }
  sql::DatabaseTraits traits() const override { return {.native = std::string(dialect_.name)}; }
  std::string Resource(const sql::TableName& table) const override {
    return ResourceOf(path_, table.name);
  }
  LaneOffer Lanes(const std::vector<sql::Column>& /*columns*/) const override {
    return {.bulk = "one INSERT over the batches", .has_rows_lane = true};
  }

  arrow::Result<std::unique_ptr<sql::Session>> Connect() override {
    auto session = std::make_unique<SqliteSession>(dry_run_ && !Exists(path_) ? ":memory:" : path_,
                                                   dialect_, context_);
    ARROW_RETURN_NOT_OK(session->Open());
    return session;
  }

 private:
  const std::string path_;
  const bool dry_run_;
  Context& context_;
  sql::Dialect dialect_ = SqliteDialect();
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(std::string path, PathOf(location));
  return sql::MakeTarget(
      std::make_unique<SqliteDatabase>(std::move(path), request.dry_run, context), request,
      context);
}

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context) {
  ARROW_ASSIGN_OR_RAISE(std::string path, PathOf(location));
  return sql::MakeCatalog(
      std::make_unique<SqliteDatabase>(std::move(path), /*dry_run=*/false, context));
}

}  // namespace bowshot::sqlite

#include "connector/adbc/connection.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "core/context.h"
#include "core/error.h"

namespace bowshot::adbc {

class Statement {
 public:
  static arrow::Result<std::unique_ptr<Statement>> Make(Connection& connection,
                                                        const std::string& sql, Values options) {
    std::unique_ptr<Statement> statement(new Statement(connection));
    const AdbcDriver& driver = connection.driver_;
    ARROW_RETURN_NOT_OK(Call(driver.StatementNew, &connection.connection_, statement->get()));
    for (const auto& [key, value] : connection.handle_->settings().statement) options[key] = value;
    for (const auto& [key, value] : options) {
      ARROW_RETURN_NOT_OK(
          Call(driver.StatementSetOption, statement->get(), key.c_str(), value.c_str()));
    }
    if (sql.find('\0') != std::string::npos) return UsageError("a statement holds a NUL character");
    if (!sql.empty()) {
      ARROW_RETURN_NOT_OK(Call(driver.StatementSetSqlQuery, statement->get(), sql.c_str()));
    }
    return statement;
  }

  ~Statement() {
    if (statement_.private_data != nullptr) {
      std::ignore = Call(connection_.driver_.StatementRelease, &statement_);
    }
  }

  AdbcStatement* get() { return &statement_; }
  Context& context() const { return connection_.context_; }

  // Returns a token that never fires if the run has stopped already.
  std::stop_token UnlessStopped() const {
    return context().stop().stop_requested() ? std::stop_token() : context().stop();
  }

  arrow::Status Run(const std::stop_token& stop, ArrowArrayStream* result, int64_t* rows) {
    return Cancellable(
        stop, [&] { return Call(connection_.driver_.StatementExecuteQuery, get(), result, rows); });
  }

  arrow::Status Cancellable(const std::stop_token& stop,
                            const std::function<arrow::Status()>& call) {
    std::jthread canceller;
    const std::stop_callback interrupt(stop, [&] {
      canceller = std::jthread([this](const std::stop_token& returned) { CancelUntil(returned); });
    });
    const arrow::Status status = call();
    return !status.ok() && stop.stop_requested() ? context().CheckStop() : status;
  }

 private:
  explicit Statement(Connection& connection) : connection_(connection) {}

  // A driver forgets a cancellation that comes before it has begun its work.
  void CancelUntil(const std::stop_token& returned) {
    const AdbcDriver& driver = connection_.driver_;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any waiter;
    while (!returned.stop_requested()) {
      if (Call(driver.StatementCancel, get()).IsNotImplemented()) {
        std::ignore = Call(driver.ConnectionCancel, &connection_.connection_);
      }
      waiter.wait_for(lock, returned, std::chrono::milliseconds(200), [] { return false; });
    }
  }

  Connection& connection_;
  AdbcStatement statement_{};
};

namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

class ResultStream final : public Stream {
 public:
  ResultStream(std::unique_ptr<Statement> statement,
               std::shared_ptr<arrow::RecordBatchReader> reader)
      : statement_(std::move(statement)), reader_(std::move(reader)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return reader_->schema(); }

  arrow::Result<BatchPtr> Next() override {
    BatchPtr batch;
    do {
      ARROW_RETURN_NOT_OK(statement_->context().CheckStop());
      ARROW_RETURN_NOT_OK(statement_->Cancellable(statement_->context().stop(),
                                                  [&] { return reader_->ReadNext(&batch); }));
    } while (batch != nullptr && batch->num_rows() == 0);
    // A cancelled stream may look like one that has ended.
    if (batch == nullptr) ARROW_RETURN_NOT_OK(statement_->context().CheckStop());
    return batch;
  }

 private:
  const std::unique_ptr<Statement> statement_;
  const std::shared_ptr<arrow::RecordBatchReader> reader_;  // Released before the statement.
};

// Lends rows to a driver, which may keep the stream after its call and may ignore its errors.
class LentRows final : public arrow::RecordBatchReader {
 public:
  LentRows(std::shared_ptr<arrow::Schema> schema, BatchReader& rows)
      : schema_(std::move(schema)), rows_(&rows) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(BatchPtr* batch) override {
    const std::lock_guard lock(mutex_);
    *batch = nullptr;
    if (rows_ == nullptr || ended_ || !error_.ok()) return error_;
    error_ = rows_->Next().Value(batch);
    ended_ = error_.ok() && *batch == nullptr;
    if (*batch != nullptr) count_ += (*batch)->num_rows();
    // Some drivers send the schema only with a batch.
    if (ended_ && count_ == 0) return arrow::RecordBatch::MakeEmpty(schema_).Value(batch);
    return error_;
  }

  // Ends the loan, and returns the number of rows if the driver's call took them all.
  arrow::Result<int64_t> Recall(const arrow::Status& outcome) {
    const std::lock_guard lock(mutex_);
    BatchReader& rows = *std::exchange(rows_, nullptr);
    ARROW_RETURN_NOT_OK(error_);
    ARROW_RETURN_NOT_OK(outcome);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr left, ended_ ? BatchPtr() : rows.Next());
    if (left != nullptr) return arrow::Status::IOError("the driver stopped reading the rows");
    return count_;
  }

 private:
  const std::shared_ptr<arrow::Schema> schema_;
  std::mutex mutex_;
  BatchReader* rows_;
  arrow::Status error_;
  bool ended_ = false;
  int64_t count_ = 0;
};

// Drivers written in Go do not mark a stream as released, for which Arrow would abort the process.
arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Import(ArrowArrayStream& stream) {
  if (stream.release == nullptr) return arrow::Status::IOError("the driver returned no result");
  static constexpr auto kInner = [](ArrowArrayStream* outer) {
    return static_cast<ArrowArrayStream*>(outer->private_data);
  };
  ArrowArrayStream outer{
      .get_schema = [](ArrowArrayStream* self,
                       ArrowSchema* out) { return kInner(self)->get_schema(kInner(self), out); },
      .get_next = [](ArrowArrayStream* self,
                     ArrowArray* out) { return kInner(self)->get_next(kInner(self), out); },
      .get_last_error =
          [](ArrowArrayStream* self) { return kInner(self)->get_last_error(kInner(self)); },
      .release =
          [](ArrowArrayStream* self) {
            const std::unique_ptr<ArrowArrayStream> inner(kInner(self));
            inner->release(inner.get());
            self->release = nullptr;
          },
      .private_data = new ArrowArrayStream(std::exchange(stream, {}))};
  return arrow::ImportRecordBatchReader(&outer);
}

arrow::Result<arrow::RecordBatchVector> ReadAll(ArrowArrayStream& stream) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, Import(stream));
  return reader->ToRecordBatches();
}

std::string TextAt(const arrow::Array& values, int64_t row) {
  const auto value = values.GetScalar(row);
  return value.ok() && (*value)->is_valid ? (*value)->ToString() : "";
}

// Returns the structs in one row of a column of GetObjects(), or null.
std::shared_ptr<arrow::StructArray> ObjectsAt(const arrow::Array& lists, int64_t row) {
  if (lists.type_id() != arrow::Type::LIST || lists.IsNull(row)) return nullptr;
  auto objects = std::dynamic_pointer_cast<arrow::StructArray>(
      static_cast<const arrow::ListArray&>(lists).value_slice(row));
  return objects != nullptr && objects->num_fields() >= 2 ? objects : nullptr;
}

void AppendTables(const arrow::RecordBatch& catalogs, std::vector<sql::TableName>& names) {
  for (int64_t c = 0; c < catalogs.num_rows() && catalogs.num_columns() == 2; ++c) {
    const auto schemas = ObjectsAt(*catalogs.column(1), c);
    for (int64_t s = 0; schemas != nullptr && s < schemas->length(); ++s) {
      const auto tables = ObjectsAt(*schemas->field(1), s);
      for (int64_t t = 0; tables != nullptr && t < tables->length(); ++t) {
        names.push_back({TextAt(*catalogs.column(0), c), TextAt(*schemas->field(0), s),
                         TextAt(*tables->field(0), t)});
      }
    }
  }
}

}  // namespace

Connection::Connection(std::shared_ptr<Handle> handle, Context& context)
    : handle_(std::move(handle)), driver_(handle_->driver()), context_(context) {
  ++handle_->connections();
}

Connection::~Connection() {
  --handle_->connections();
  if (connection_.private_data != nullptr)
    std::ignore = Call(driver_.ConnectionRelease, &connection_);
}

arrow::Result<std::unique_ptr<Connection>> Connection::Open(std::shared_ptr<Handle> handle,
                                                            Context& context) {
  std::unique_ptr<Connection> opened(new Connection(std::move(handle), context));
  const AdbcDriver& driver = opened->driver_;
  AdbcConnection* connection = &opened->connection_;
  ARROW_RETURN_NOT_OK(Call(driver.ConnectionNew, connection));
  ARROW_RETURN_NOT_OK(Call(driver.ConnectionInit, connection, opened->handle_->database()));
  for (const auto& [key, value] : opened->handle_->settings().connection) {
    ARROW_RETURN_NOT_OK(Within(
        "option " + key, Call(driver.ConnectionSetOption, connection, key.c_str(), value.c_str())));
  }
  return opened;
}

std::string Connection::Info(uint32_t code) {
  ArrowArrayStream stream{};
  if (!Call(driver_.ConnectionGetInfo, &connection_, &code, 1, &stream).ok()) return "";
  for (const BatchPtr& batch : ReadAll(stream).ValueOr(arrow::RecordBatchVector())) {
    for (int64_t row = 0; row < batch->num_rows() && batch->num_columns() == 2; ++row) {
      if (TextAt(*batch->column(0), row) != std::to_string(code)) continue;
      const auto value = std::dynamic_pointer_cast<arrow::UnionScalar>(
          batch->column(1)->GetScalar(row).ValueOr(nullptr));
      if (value != nullptr && value->is_valid) return value->child_value()->ToString();
    }
  }
  return "";
}

arrow::Result<std::vector<sql::TableName>> Connection::Tables(const std::string& pattern) {
  ArrowArrayStream stream{};
  ARROW_RETURN_NOT_OK(Call(driver_.ConnectionGetObjects, &connection_, ADBC_OBJECT_DEPTH_TABLES,
                           nullptr, nullptr, pattern.c_str(), nullptr, nullptr, &stream));
  ARROW_ASSIGN_OR_RAISE(const auto batches, ReadAll(stream));
  std::vector<sql::TableName> names;
  for (const BatchPtr& batch : batches) AppendTables(*batch, names);
  return names;
}

std::string Connection::Option(const char* key) {
  char value[1024];
  size_t size = sizeof value;
  const bool told = Call(driver_.ConnectionGetOption, &connection_, key, value, &size).ok();
  return told && size > 0 && size <= sizeof value ? std::string(value, size - 1) : "";
}

arrow::Result<int64_t> Connection::Execute(const std::string& statement) {
  ARROW_ASSIGN_OR_RAISE(const auto made, Statement::Make(*this, statement, {}));
  int64_t changed = -1;
  ARROW_RETURN_NOT_OK(made->Run(made->UnlessStopped(), nullptr, &changed));
  return changed;
}

arrow::Result<std::unique_ptr<Stream>> Connection::Query(const std::string& select,
                                                         const Values& options) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  ARROW_ASSIGN_OR_RAISE(auto statement, Statement::Make(*this, select, options));
  ArrowArrayStream stream{};
  ARROW_RETURN_NOT_OK(statement->Run(context_.stop(), &stream, nullptr));
  ARROW_ASSIGN_OR_RAISE(auto reader, Import(stream));
  return std::make_unique<ResultStream>(std::move(statement), std::move(reader));
}

arrow::Result<Rows> Connection::QueryText(const std::string& select) {
  ARROW_ASSIGN_OR_RAISE(const auto statement, Statement::Make(*this, select, {}));
  arrow::RecordBatchVector batches;
  ARROW_RETURN_NOT_OK(statement->Cancellable(statement->UnlessStopped(), [&] {
    ArrowArrayStream stream{};
    ARROW_RETURN_NOT_OK(Call(driver_.StatementExecuteQuery, statement->get(), &stream, nullptr));
    return ReadAll(stream).Value(&batches);
  }));
  Rows rows;
  for (const BatchPtr& batch : batches) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      rows.emplace_back();
      for (const auto& column : batch->columns()) rows.back().push_back(TextAt(*column, row));
    }
  }
  return rows;
}

arrow::Result<std::shared_ptr<arrow::Schema>> Connection::Describe(const std::string& select) {
  ARROW_ASSIGN_OR_RAISE(const auto statement, Statement::Make(*this, select, {}));
  ArrowSchema schema{};
  ARROW_RETURN_NOT_OK(statement->Cancellable(statement->UnlessStopped(), [&] {
    return Call(driver_.StatementExecuteSchema, statement->get(), &schema);
  }));
  return arrow::ImportSchema(&schema);
}

bool Connection::CanIngest() {
  return Statement::Make(*this, "", {{ADBC_INGEST_OPTION_TARGET_TABLE, "bowshot"}}).ok();
}

arrow::Result<int64_t> Connection::Ingest(const Values& options,
                                          const std::shared_ptr<arrow::Schema>& schema,
                                          BatchReader& rows) {
  // The table comes first: naming it resets the other options in some drivers.
  const auto table = options.find(ADBC_INGEST_OPTION_TARGET_TABLE);
  ARROW_ASSIGN_OR_RAISE(const auto statement, Statement::Make(*this, "", {*table}));
  for (const auto& [key, value] : options) {
    if (key == table->first) continue;
    ARROW_RETURN_NOT_OK(
        Call(driver_.StatementSetOption, statement->get(), key.c_str(), value.c_str()));
  }
  const auto lent = std::make_shared<LentRows>(schema, rows);
  ArrowArrayStream stream{};
  ARROW_RETURN_NOT_OK(arrow::ExportRecordBatchReader(lent, &stream));
  int64_t stored = -1;
  arrow::Status outcome = Call(driver_.StatementBindStream, statement->get(), &stream);
  if (outcome.ok()) outcome = statement->Run(context_.stop(), nullptr, &stored);
  ArrowArrayStreamRelease(&stream);
  ARROW_ASSIGN_OR_RAISE(const int64_t count, lent->Recall(outcome));
  // Some drivers say 0 for "not known".
  if (stored > 0 && stored != count) {
    return arrow::Status::IOError("the driver stored ", stored, " of ", count, " rows");
  }
  return count;
}

arrow::Status Connection::Begin() { return SetAutocommit(ADBC_OPTION_VALUE_DISABLED); }

arrow::Status Connection::Commit() {
  ARROW_RETURN_NOT_OK(Call(driver_.ConnectionCommit, &connection_));
  return SetAutocommit(ADBC_OPTION_VALUE_ENABLED);
}

arrow::Status Connection::Rollback() {
  ARROW_RETURN_NOT_OK(Call(driver_.ConnectionRollback, &connection_));
  return SetAutocommit(ADBC_OPTION_VALUE_ENABLED);
}

arrow::Status Connection::SetAutocommit(const char* value) {
  return Call(driver_.ConnectionSetOption, &connection_, ADBC_CONNECTION_OPTION_AUTOCOMMIT, value);
}

}  // namespace bowshot::adbc

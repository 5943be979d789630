#include "connector/postgres/load.h"

#include <algorithm>
#include <deque>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include "connector/postgres/codec/encoder.h"
#include "connector/postgres/codec/wire.h"
#include "connector/postgres/dialect.h"
#include "connector/postgres/options.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;

// Where encoded tuples go.
class TupleSink {
 public:
  virtual ~TupleSink() = default;
  virtual int64_t rows_at_once() const = 0;
  virtual Status Write(std::string_view tuples) = 0;
  // Has the server take all that was written, and leaves the connection idle.
  virtual Status Pause() { return Status::OK(); }
  // Leaves the connection idle after an error.
  virtual void Abort() {}
};

class CopySink final : public TupleSink {
 public:
  CopySink(Connection& connection, std::string statement)
      : connection_(connection), statement_(std::move(statement)) {}

  int64_t rows_at_once() const override { return 1024; }

  Status Write(std::string_view tuples) override {
    if (!copying_) {
      ARROW_RETURN_NOT_OK(connection_.Execute(statement_));
      copying_ = true;
      ARROW_RETURN_NOT_OK(connection_.PutCopyData(kCopyHeader));
    }
    constexpr size_t kMessageBytes = 256 << 10;
    for (size_t at = 0; at < tuples.size(); at += kMessageBytes) {
      const Status put = connection_.PutCopyData(tuples.substr(at, kMessageBytes));
      if (put.ok()) continue;
      // The server may have said why.
      const Status ended = put.IsCancelled() ? put : Pause();
      return ended.ok() ? put : ended;
    }
    // libpq reports an error only at the end of a COPY, so none may go on for long.
    constexpr size_t kMostBytes = 128 << 20;
    sent_ += tuples.size();
    return sent_ < kMostBytes ? Status::OK() : Pause();
  }

  Status Pause() override {
    if (!std::exchange(copying_, false)) return Status::OK();
    sent_ = 0;
    const Status put = connection_.PutCopyData(kCopyTrailer);
    const Status ended = connection_.EndCopy(put.ok() ? nullptr : "stopped");
    return ended.ok() ? put : ended;
  }

  void Abort() override {
    if (std::exchange(copying_, false)) std::ignore = connection_.EndCopy("the load failed");
  }

 private:
  Connection& connection_;
  const std::string statement_;
  bool copying_ = false;
  size_t sent_ = 0;
};

class InsertSink final : public TupleSink {
 public:
  InsertSink(Connection& connection, std::string insert_into, std::span<const WriteColumn> columns)
      : connection_(connection), insert_into_(std::move(insert_into)), columns_(columns) {}

  int64_t rows_at_once() const override {
    return std::min<int64_t>(1000, PQ_QUERY_PARAM_MAX_LIMIT / std::ssize(columns_));
  }

  Status Write(std::string_view tuples) override {
    std::string statement = insert_into_ + " VALUES ";
    Parameters parameters;
    std::deque<std::string> texts;
    for (Cursor cursor = Cursor::Over(tuples); cursor.left() > 0;) {
      cursor.position += sizeof(int16_t);
      statement += parameters.values.empty() ? "(" : ", (";
      for (const WriteColumn& column : columns_) {
        std::string_view value;
        cursor.Take(value);
        if (!column.type.binary && value.data() != nullptr) value = texts.emplace_back(value);
        parameters.Add(value, column.type.oid, column.type.binary);
        statement.append("$").append(std::to_string(parameters.values.size())).append(",");
      }
      statement.back() = ')';
    }
    return connection_.Query(statement, parameters).status();
  }

 private:
  Connection& connection_;
  const std::string insert_into_;
  const std::span<const WriteColumn> columns_;
};

std::string TextArray(const arrow::StringArray& texts) {
  std::string array(20 + 4 * texts.length() + texts.total_values_length(), '\0');
  char* out = array.data();
  for (const int64_t word :
       {int64_t{1}, int64_t{0}, int64_t{kTextOid}, texts.length(), int64_t{1}}) {
    out = Store(static_cast<int32_t>(word), out);
  }
  for (const std::optional<std::string_view> text : texts) {
    out = Store(text ? static_cast<int32_t>(text->size()) : kNullLength, out);
    if (text) out = std::ranges::copy(*text, out).out;
  }
  array.resize(out - array.data());
  return array;
}

// See EncodeOptions::parse.
arrow::Result<std::shared_ptr<arrow::Array>> ParseOnServer(Connection& connection,
                                                           const arrow::StringArray& texts,
                                                           const Type& type,
                                                           std::string_view column) {
  // The load would round to the column's precision without a word.
  const bool rounds = type.modifier >= 0 && (type.kind != Kind::kOther || type.oid == kTimeTzOid);
  const std::string value = "t::" + type.bare_name;
  const std::string select = "SELECT " + value + ", " +
                             (rounds ? value + " <> t::" + type.base_name : "false") +
                             " FROM unnest($1) t";
  const std::string array = TextArray(texts);
  Parameters parameters;
  parameters.Add(array, kTextArrayOid, /*binary=*/true);
  const auto rows = connection.Query(select, parameters);
  ARROW_RETURN_NOT_OK(Within("column " + Quote(column), rows.status()));

  arrow::BinaryBuilder encoded;
  for (int row = 0; row < rows->size(); ++row) {
    if (rows->View(row, 1) == "\1") {
      return Refusal(column, texts.GetView(row), "does not fit " + type.base_name,
                     "Widen the target's column.");
    }
    ARROW_RETURN_NOT_OK(rows->IsNull(row, 0) ? encoded.AppendNull()
                                             : encoded.Append(rows->View(row, 0)));
  }
  return encoded.Finish();
}

// Pairs each column with the type that it has in the table now.
arrow::Result<std::vector<WriteColumn>> ColumnsOf(SystemCatalog& catalog,
                                                  const sql::LoadRequest& request) {
  const std::string table = Constant(ReadDialect().Quote(request.table)) + "::regclass";
  ARROW_ASSIGN_OR_RAISE(const auto attributes, catalog.Attributes(table));
  std::vector<WriteColumn> columns;
  for (const sql::Column& column : request.columns) {
    const auto found = std::ranges::find(attributes, column.field->name(), &Attribute::name);
    const auto native = Label(*column.field, kNativeKey);
    if (found == attributes.end() || (native && native != found->type.bare_name)) {
      return Status::IOError("column ", Quote(column.field->name()), " changed during the load");
    }
    columns.push_back({column.field, found->type});
  }
  return columns;
}

std::unique_ptr<TupleSink> MakeSink(Connection& connection, const sql::LoadRequest& request,
                                    std::span<const WriteColumn> columns) {
  const sql::Dialect& dialect = ReadDialect();
  std::vector<std::string> names;
  for (const WriteColumn& column : columns) names.push_back(column.field->name());
  const std::string into = dialect.Quote(request.table) + " (" + dialect.QuoteList(names) + ")";
  if (request.lane == Lane::kRows) {
    return std::make_unique<InsertSink>(
        connection, "INSERT INTO " + into + " OVERRIDING SYSTEM VALUE", columns);
  }
  return std::make_unique<CopySink>(connection, "COPY " + into + " FROM STDIN (FORMAT binary" +
                                                    (request.fresh ? ", FREEZE)" : ")"));
}

Status Pump(BatchReader& rows, BatchEncoder& encoder, TupleSink& sink, Context& context) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, rows.Next());
    if (batch == nullptr) return sink.Pause();
    ARROW_RETURN_NOT_OK(context.CheckStop());
    ARROW_RETURN_NOT_OK(encoder.Bind(*batch));
    for (int64_t row = 0; row < batch->num_rows(); row += sink.rows_at_once()) {
      const int64_t end = std::min(batch->num_rows(), row + sink.rows_at_once());
      ARROW_RETURN_NOT_OK(sink.Write(encoder.Encode(row, end)));
    }
  }
}

Status LoadInTransaction(Connection& connection, const sql::LoadRequest& request, BatchReader& rows,
                         Context& context) {
  ARROW_ASSIGN_OR_RAISE(const auto columns, ColumnsOf(connection.catalog(), request));
  const auto sink = MakeSink(connection, request, columns);
  const EncodeOptions options{
      .parse = [&](const arrow::StringArray& texts, const Type& type,
                   std::string_view column) -> arrow::Result<std::shared_ptr<arrow::Array>> {
        ARROW_RETURN_NOT_OK(sink->Pause());
        return ParseOnServer(connection, texts, type, column);
      },
      .nul_replacement = context.options().Text(kReplaceNul),
      .count_replaced = [&](int64_t count) { context.Count("values with NUL replaced", count); }};
  ARROW_ASSIGN_OR_RAISE(BatchEncoder encoder, BatchEncoder::Make(columns, options));
  Status status = Pump(rows, encoder, *sink, context);
  if (!status.ok()) sink->Abort();
  return status;
}

}  // namespace

Status LoadRows(Connection& connection, const sql::LoadRequest& request, BatchReader& rows,
                Context& context) {
  if (connection.in_transaction()) return LoadInTransaction(connection, request, rows, context);
  ARROW_RETURN_NOT_OK(connection.Execute("BEGIN"));
  const Status status = LoadInTransaction(connection, request, rows, context);
  const Status ended = connection.Execute(status.ok() ? "COMMIT" : "ROLLBACK").status();
  return status.ok() ? ended : status;
}

}  // namespace bowshot::postgres

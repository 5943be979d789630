#include "connector/adbc/sqlite_vendor.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/util/uri.h>
#include <sqlite3.h>

#include "connector/adbc/readers.h"
#include "connector/sqlite/catalog.h"
#include "connector/sqlite/decode.h"
#include "connector/sqlite/dialect.h"
#include "connector/sqlite/encode.h"
#include "connector/sqlite/file.h"
#include "connector/sqlite/types.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/parse.h"
#include "core/types.h"
#include "sql/insert.h"
#include "sql/select.h"

namespace bowshot::adbc {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using sqlite::Kind;

// The driver takes a column's type from its first values, and rounds the others to fit. So every
// value, NULL too, is read as text that begins with a letter for its kind.
constexpr std::string_view kTagged =
    "CASE typeof({c}) WHEN 'null' THEN 'n' WHEN 'integer' THEN 'i' || {c} "
    "WHEN 'real' THEN printf('r%!.20e', {c}) WHEN 'text' THEN 't' || {c} ELSE 'b' || hex({c}) END";

arrow::Result<sqlite::Cells> Untag(const arrow::StringArray& values) {
  sqlite::Cells cells;
  cells.Reset(values.length());
  std::string bytes;
  for (const auto value : values) {
    const char tag = value && !value->empty() ? value->front() : '?';
    const std::string_view text = tag != '?' ? value->substr(1) : "";
    if (tag == 'n') {
      cells.AppendNull();
    } else if (tag == 't') {
      cells.AppendBytes(Kind::kText, text);
    } else if (const auto integer = tag == 'i' ? text::ParseInt64(text) : std::nullopt) {
      cells.AppendInteger(*integer);
    } else if (const auto real =
                   tag == 'r' ? text::ParseNearestFloat<double>(text) : std::nullopt) {
      cells.AppendReal(*real);
    } else if (bytes.resize(text.size() / 2); tag == 'b' && text::ParseHex(text, bytes.data())) {
      cells.AppendBytes(Kind::kBlob, bytes);
    } else {
      return arrow::Status::IOError("the SQLite driver changed a value");
    }
  }
  return cells;
}

class FormGuess final : public Guess {
 public:
  explicit FormGuess(const arrow::Field& field)
      : forms_(sqlite::FormsOf(
            *sqlite::DeclaredField("", Label(field, kSourceTypeKey).value_or(""), true))) {}

  arrow::Status Observe(const arrow::StringArray& values) override {
    ARROW_ASSIGN_OR_RAISE(const sqlite::Cells cells, Untag(values));
    const auto misses = [&](const sqlite::Form& form) {
      return sqlite::Decode(cells, form).ValueOr(nullptr) == nullptr;
    };
    forms_.erase(std::remove_if(forms_.begin(), forms_.end() - 1, misses), forms_.end() - 1);
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::DataType> type() const override { return forms_.front().type; }

 private:
  std::vector<sqlite::Form> forms_;
};

template <typename Builder, typename Get>
arrow::Result<ArrayPtr> Build(const std::vector<sqlite::Value>& values, const Get& get) {
  Builder builder;
  for (const sqlite::Value& value : values) {
    ARROW_RETURN_NOT_OK(value.kind == Kind::kNull ? builder.AppendNull()
                                                  : builder.Append(get(value)));
  }
  return builder.Finish();
}

// Returns the values as they are stored, or null if they are of more than one kind.
arrow::Result<ArrayPtr> Stored(const arrow::Array& array, const arrow::Field& field) {
  sqlite::Encoded encoded;
  ARROW_RETURN_NOT_OK(sqlite::Encode(array, field, encoded));
  Kind kind = Kind::kNull;
  for (const sqlite::Value& value : encoded.values) {
    if (value.kind == Kind::kNull) continue;
    if (kind != Kind::kNull && kind != value.kind) return nullptr;
    kind = value.kind;
  }
  const auto bytes = [](const sqlite::Value& value) { return value.view(); };
  if (kind == Kind::kText) return Build<arrow::StringBuilder>(encoded.values, bytes);
  if (kind == Kind::kBlob) return Build<arrow::BinaryBuilder>(encoded.values, bytes);
  if (kind == Kind::kReal) {
    return Build<arrow::DoubleBuilder>(encoded.values,
                                       [](const auto& value) { return value.real; });
  }
  return Build<arrow::Int64Builder>(encoded.values,
                                    [](const auto& value) { return value.integer; });
}

class Sqlite final : public Vendor {
 public:
  Sqlite() : Vendor(sqlite::SqliteDialect()) {}

  arrow::Status Prepare(Connection& connection) const override {
    return connection.QueryText("PRAGMA busy_timeout = 5000").status();
  }

  arrow::Result<sql::Table> Describe(Connection& connection,
                                     const sql::TableName& name) const override {
    const auto query = [&](const std::string& select) { return connection.QueryText(select); };
    ARROW_ASSIGN_OR_RAISE(sqlite::Relation relation, sqlite::Describe(query, name));
    return std::move(relation.table);
  }

  std::string Resource(const Settings& settings, const sql::TableName& table) const override {
    return settings.file.empty() ? Vendor::Resource(settings, table)
                                 : sqlite::ResourceOf(settings.file, table.name);
  }

  arrow::Result<std::vector<Output>> Outputs(Connection& connection, const std::string& select,
                                             const sql::Table& table,
                                             const ReadRequest& request) const override {
    arrow::FieldVector fields = sql::FieldsOf(table.columns);
    if (!table.exists) {
      ARROW_ASSIGN_OR_RAISE(fields, QueryFields(connection, select));
    }
    std::vector<Output> outputs;
    for (const auto& field : fields) {
      const auto wanted = request.TypeInsteadOfGuess(field->name());
      const bool as_text = wanted != nullptr && IsText(*wanted);
      outputs.push_back({field->WithType(as_text ? arrow::utf8() : arrow::null()),
                         sql::Fill(kTagged, {{"c", Quote(field->name())}}), /*guessed=*/true});
    }
    return outputs;
  }

  arrow::Result<ArrayPtr> Mend(ArrayPtr values, const arrow::Field& field) const override {
    if (values->type_id() != arrow::Type::STRING) {
      return arrow::Status::IOError("the SQLite driver changed a column's type");
    }
    ARROW_ASSIGN_OR_RAISE(const sqlite::Cells cells,
                          Untag(static_cast<const arrow::StringArray&>(*values)));
    using Rule = sqlite::Form::Rule;
    const Rule rule = arrow::is_base_binary_like(field.type()->id()) ? Rule::kPrint : Rule::kStrict;
    ARROW_ASSIGN_OR_RAISE(values, sqlite::Decode(cells, {field.type(), rule}));
    if (values != nullptr) return values;
    return GuessMissed("column " + Quote(field.name()) + " has a value that is not " +
                       field.type()->ToString());
  }

  std::unique_ptr<Guess> MakeGuess(const arrow::Field& field) const override {
    return std::make_unique<FormGuess>(field);
  }

  // The driver would run the first statement and pass over the rest.
  std::vector<std::string> Pieces(const std::string& statements) const override {
    std::vector<std::string> pieces(1);
    for (const char c : statements) {
      pieces.back() += c;
      if (c == ';' && sqlite3_complete(pieces.back().c_str()) != 0) pieces.emplace_back();
    }
    if (Trim(pieces.back()).empty()) pieces.pop_back();
    return pieces;
  }

  arrow::Status Transact(Connection& connection, sql::Session::Step step) const override {
    ARROW_RETURN_NOT_OK(Vendor::Transact(connection, step));
    if (step != sql::Session::Step::kBegin) return arrow::Status::OK();
    // The driver's own transaction would take the write lock only at its first write.
    ARROW_RETURN_NOT_OK(connection.Execute("COMMIT"));
    return connection.Execute("BEGIN IMMEDIATE").status();
  }

  // Batch by batch, since the kind in which a column is stored depends on its values.
  arrow::Status Ingest(Connection& connection, sql::Session& session,
                       const sql::LoadRequest& request, BatchReader& rows) const override {
    const Values options =
        IngestOptions({.catalog = request.table.schema, .name = request.table.name},
                      ADBC_INGEST_OPTION_MODE_APPEND);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, rows.Next());
      if (batch == nullptr) return arrow::Status::OK();
      ARROW_ASSIGN_OR_RAISE(const auto stored, StoredBatch(*batch, request.columns));
      OneBatch one(stored != nullptr ? stored : batch);
      ARROW_RETURN_NOT_OK(stored != nullptr
                              ? connection.Ingest(options, stored->schema(), one).status()
                              : sql::InsertRows(session, dialect(), request, one));
    }
  }

 private:
  // A view tells the declared types of a query's columns, which the driver does not.
  arrow::Result<arrow::FieldVector> QueryFields(Connection& connection,
                                                const std::string& select) const {
    const std::string from = sql::Select::Of(dialect(), {.query = select}, {}).from;
    ARROW_RETURN_NOT_OK(
        connection.Execute("CREATE TEMP VIEW bowshot_result AS SELECT * FROM " + from));
    const auto columns =
        connection.QueryText("SELECT name, type FROM pragma_table_info('bowshot_result')");
    ARROW_RETURN_NOT_OK(connection.Execute("DROP VIEW temp.bowshot_result"));
    ARROW_RETURN_NOT_OK(columns);
    arrow::FieldVector fields;
    for (const auto& row : *columns)
      fields.push_back(sqlite::DeclaredField(row.at(0), row.at(1), true));
    return fields;
  }

  // Returns null if a column has values of several kinds, which no Arrow array can carry.
  static arrow::Result<std::shared_ptr<arrow::RecordBatch>> StoredBatch(
      const arrow::RecordBatch& batch, const std::vector<sql::Column>& columns) {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (int i = 0; i < batch.num_columns(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), Stored(*batch.column(i), *columns[i].field));
      if (arrays.back() == nullptr) return nullptr;
      fields.push_back(arrow::field(columns[i].field->name(), arrays.back()->type()));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.num_rows(),
                                    std::move(arrays));
  }
};

}  // namespace

std::shared_ptr<const Vendor> MakeSqliteVendor() { return std::make_shared<Sqlite>(); }

arrow::Status NameSqliteFile(const Location& location, Site::Use use, Settings& settings) {
  ARROW_ASSIGN_OR_RAISE(settings.file, sqlite::PathOf(location));
  std::error_code ignored;
  const bool exists = std::filesystem::exists(settings.file, ignored);
  if (!exists && use == Site::Use::kRead)
    return arrow::Status::IOError("there is no file ", location.path);
  const char* mode = use == Site::Use::kLoad ? "rwc" : exists ? "ro" : "memory";
  settings.database["uri"] = "file:" + arrow::util::UriEscape(settings.file) + "?mode=" + mode;
  return arrow::Status::OK();
}

}  // namespace bowshot::adbc

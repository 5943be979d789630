#include "connector/adbc/postgres/vendor.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension/opaque.h>
#include <arrow/type_traits.h>

#include "connector/adbc/labels.h"
#include "connector/adbc/postgres/values.h"
#include "connector/adbc/readers.h"
#include "connector/adbc/reading.h"
#include "connector/postgres/describe.h"
#include "connector/postgres/dialect.h"
#include "core/context.h"
#include "core/strings.h"
#include "core/text/calendar.h"
#include "core/types.h"

namespace bowshot::adbc {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

// The driver lets infinities wrap around, to before this first day of Postgres.
constexpr int64_t kFirstDay = text::DaysOf({-4713, 11, 24});

// The driver would flatten an array of several dimensions, and forget where it starts. SQL has no
// function that raises an error, but a cast that fails shows its text.
constexpr std::string_view kOneDimension =
    "CASE WHEN array_ndims({c}) > 1 OR array_lower({c}, 1) <> 1 THEN CASE WHEN CAST({message} || "
    "array_dims({c}) || ', which a list cannot keep. Read the column as text with --columns' "
    "AS integer) = 0 THEN {c} END ELSE {c} END";

// What the server prints, which a cast to text is not for every type.
constexpr std::string_view kAsText = "CASE WHEN num_nulls({c}) = 0 THEN concat({c}) END";

arrow::Status Configure(Connection& connection) {
  return connection
      .Execute(
          "SELECT set_config(name, value, false) FROM (VALUES ('DateStyle', 'ISO'), "
          "('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), "
          "('standard_conforming_strings', 'on'), ('application_name', 'bowshot'), "
          "('default_transaction_isolation', 'read committed')) settings (name, value)")
      .status();
}

// The catalogue has types, such as oid, that the driver does not give faithfully.
arrow::Result<Rows> AskAsText(Connection& connection, const std::string& select) {
  ARROW_ASSIGN_OR_RAISE(const auto schema, connection.Describe(select));
  std::vector<std::string> names;
  names.reserve(schema->num_fields());
  for (int i = 0; i < schema->num_fields(); ++i) names.push_back("c" + std::to_string(i));
  return connection.QueryText("SELECT " + Join(names, "::text, ") + "::text FROM (" + select +
                              ") asked (" + Join(names, ", ") + ")");
}

// Whether the driver gives some of the values in their binary encoding, for want of an Arrow type.
bool HasUndecoded(const arrow::DataType& type) {
  if (const auto* opaque = dynamic_cast<const arrow::extension::OpaqueType*>(&type)) {
    return opaque->storage_type()->id() == arrow::Type::BINARY && opaque->type_name() != "uuid";
  }
  return std::ranges::any_of(type.fields(),
                             [](const auto& field) { return HasUndecoded(*field->type()); });
}

// Whether the driver gives it as a plain integer, which says less or is wrong.
bool IsDisguised(std::string_view label) {
  if (label.starts_with('_')) label.remove_prefix(1);
  return label == "money" || label == "oid" || label == "xid" || label == "cid" ||
         label.starts_with("reg");
}

// The connection through which the dialect asks about types.
struct Consulted {
  explicit Consulted(std::unique_ptr<Connection> opened)
      : connection(std::move(opened)),
        catalog([this](const std::string& select) { return AskAsText(*connection, select); }) {}

  std::unique_ptr<Connection> connection;
  postgres::SystemCatalog catalog;
  std::string identity;
};

sql::Dialect MakeDialect(Consulted& consulted) {
  sql::Dialect dialect = postgres::LoadDialect(
      [&consulted]() -> postgres::SystemCatalog& { return consulted.catalog; });
  dialect.literals = PostgresLiterals;
  return dialect;
}

// Only one thread at a time describes or loads, which is when the catalogue is asked.
class Postgres final : public Vendor {
 public:
  explicit Postgres(std::unique_ptr<Consulted> consulted)
      : Vendor(MakeDialect(*consulted)), consulted_(std::move(consulted)) {}

  arrow::Status Prepare(Connection& connection) const override { return Configure(connection); }

  arrow::Result<sql::Table> Describe(Connection& /*connection*/,
                                     const sql::TableName& name) const override {
    return postgres::DescribeTable(catalog(), name);
  }

  arrow::Result<sql::Table> DescribeSource(Connection& connection,
                                           const sql::TableName& name) const override {
    ARROW_ASSIGN_OR_RAISE(const auto relation, catalog().Find(name));
    if (relation && !relation->is_table())
      return sql::Table{.name = relation->name, .exists = true};
    return Describe(connection, name);
  }

  std::string Resource(const Settings& /*settings*/, const sql::TableName& table) const override {
    return postgres::ResourceName(consulted_->identity, table);
  }

  arrow::Result<std::vector<Output>> Outputs(Connection& connection, const std::string& select,
                                             const sql::Table& table,
                                             const ReadRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(const auto schema, ResultSchema(connection, select));
    const arrow::FieldVector held = sql::FieldsOf(table.columns);
    std::vector<Output> outputs;
    for (const auto& given : schema->fields()) {
      Output& output = outputs.emplace_back(ExactOutput(*given, request));
      if (const auto index = FindColumn(held, given->name())) {
        // The driver does not tell the size of the numerics in an array.
        const std::string& name = table.columns[*index].type_name;
        const bool sized =
            name.starts_with("numeric(") && output.field->type()->id() == arrow::Type::LIST;
        output.field = sized ? held[*index] : held[*index]->WithType(output.field->type());
      }
    }
    return outputs;
  }

  Values ReadOptions(Lane lane, const Context& context) const override {
    if (lane == Lane::kRows) return {{"adbc.postgresql.use_copy", "false"}};
    return {{"adbc.postgresql.batch_size_hint_bytes", std::to_string(context.batch_bytes())}};
  }

  arrow::Result<ArrayPtr> Mend(ArrayPtr values, const arrow::Field& field) const override {
    ARROW_RETURN_NOT_OK(
        RefuseEndless(*values, field, kFirstDay, kFirstDay * text::kSecondsPerDay * 1'000'000));
    return values;
  }

  std::string Obstacle(const std::vector<sql::Column>& columns) const override {
    for (const sql::Column& column : columns) {
      const auto type = TypeOf(column);
      const bool from_float = IsNumeric(column) && arrow::is_floating(column.field->type()->id());
      if (type.ok() && !from_float && !NeedsServerToParse(*column.field->type(), **type)) continue;
      return "only the server can read column " + Quote(column.field->name()) + " as " +
             column.type_name;
    }
    return "";
  }

  arrow::Status Lock(Connection& connection, const sql::TableName& table) const override {
    return connection.Execute(postgres::LockStatement(table)).status();
  }

  arrow::Result<std::vector<std::string>> ListTables(Connection& /*connection*/,
                                                     const sql::TableName& table,
                                                     const std::string& prefix) const override {
    return postgres::ListTables(catalog(), table, prefix);
  }

  arrow::Status Check(const ArrayPtr& values, const sql::Column& column, Lane lane) const override {
    return lane == Lane::kRows ? Encode(values, column).status() : arrow::Status::OK();
  }

  // The driver encodes by a value's Arrow type, not by its column's type, and checks no limit.
  // Binary it passes on as it is, so that is what it gets; but for a numeric it takes only numbers.
  arrow::Status Ingest(Connection& connection, sql::Session& session,
                       const sql::LoadRequest& request, BatchReader& rows) const override {
    sql::LoadRequest sent = request;
    for (sql::Column& column : sent.columns) {
      const auto type = IsNumeric(column) ? column.field->type() : arrow::binary();
      column.field = arrow::field(column.field->name(), type);
    }
    TransformedRows encoded(rows, request.columns.size(), [&](const ArrayPtr& values, int i) {
      const auto bytes = Encode(values, request.columns[i]);
      return bytes.ok() && IsNumeric(request.columns[i]) ? values : bytes;
    });
    return Vendor::Ingest(connection, session, sent, encoded);
  }

 private:
  postgres::SystemCatalog& catalog() const { return consulted_->catalog; }

  Output ExactOutput(const arrow::Field& given, const ReadRequest& request) const {
    const std::string name = Quote(given.name());
    Output output = OutputOf(given, request);
    const arrow::Type::type id = output.field->type()->id();
    const auto wanted = request.TypeInsteadOfGuess(given.name());
    const bool declared_text = FindColumn(request.declared, given.name()) && IsText(*wanted) &&
                               id != arrow::Type::BINARY && !IsText(*given.type());
    if (declared_text || HasUndecoded(*given.type()) || IsDisguised(TypeLabel(given))) {
      return {output.field->WithType(arrow::utf8()), sql::Fill(kAsText, {{"c", name}})};
    }
    if (id == arrow::Type::LIST) {
      const std::string message = Quote("column " + name + " holds an array of the shape ", '\'');
      output.expression = sql::Fill(kOneDimension, {{"c", name}, {"message", message}});
    }
    return output;
  }

  arrow::Result<const postgres::Type*> TypeOf(const sql::Column& column) const {
    const postgres::Type* type = catalog().Known(Label(*column.field, kSourceTypeKey).value_or(""));
    if (type != nullptr) return type;
    return arrow::Status::TypeError("column ", Quote(column.field->name()), " is of no known type");
  }

  bool IsNumeric(const sql::Column& column) const {
    const auto type = TypeOf(column);
    return type.ok() && (*type)->kind == postgres::Type::Kind::kNumeric;
  }

  arrow::Result<ArrayPtr> Encode(const ArrayPtr& values, const sql::Column& column) const {
    ARROW_ASSIGN_OR_RAISE(const postgres::Type* type, TypeOf(column));
    return EncodeForPostgres(values, column.field, *type);
  }

  const std::unique_ptr<Consulted> consulted_;
};

}  // namespace

arrow::Result<std::shared_ptr<const Vendor>> MakePostgresVendor(
    std::unique_ptr<Connection> connection) {
  ARROW_RETURN_NOT_OK(Configure(*connection));
  auto consulted = std::make_unique<Consulted>(std::move(connection));
  ARROW_ASSIGN_OR_RAISE(consulted->identity, consulted->catalog.Identity());
  return std::make_shared<const Postgres>(std::move(consulted));
}

}  // namespace bowshot::adbc

#include "connector/adbc/vendor.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/adbc/labels.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/guess.h"
#include "core/types.h"
#include "sql/select.h"

namespace bowshot::adbc {
namespace {

using arrow::Type;

// The type in which any database is likely to take the values, and its name in standard SQL.
std::pair<std::shared_ptr<arrow::DataType>, std::string> StandardType(
    const std::shared_ptr<arrow::DataType>& type) {
  constexpr auto kMicro = arrow::TimeUnit::MICRO;
  switch (type->id()) {
    case Type::BOOL:
      return {type, "BOOLEAN"};
    case Type::INT8:
    case Type::UINT8:
    case Type::INT16:
      return {arrow::int16(), "SMALLINT"};
    case Type::UINT16:
    case Type::INT32:
      return {arrow::int32(), "INTEGER"};
    case Type::UINT32:
    case Type::INT64:
      return {arrow::int64(), "BIGINT"};
    case Type::UINT64:
      return StandardType(arrow::decimal128(20, 0));
    case Type::FLOAT:
    case Type::DOUBLE:
      return {arrow::float64(), "DOUBLE PRECISION"};
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
      if (decimal.scale() < 0 || decimal.scale() > decimal.precision()) break;
      return {type, "DECIMAL(" + std::to_string(decimal.precision()) + "," +
                        std::to_string(decimal.scale()) + ")"};
    }
    case Type::DATE32:
      return {type, "DATE"};
    case Type::TIME32:
    case Type::TIME64:
      return {arrow::time64(kMicro), "TIME"};
    case Type::TIMESTAMP:
      if (static_cast<const arrow::TimestampType&>(*type).timezone().empty()) {
        return {arrow::timestamp(kMicro), "TIMESTAMP"};
      }
      return {arrow::timestamp(kMicro, "UTC"), "TIMESTAMP WITH TIME ZONE"};
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      return {arrow::binary(), "VARBINARY"};
    default:
      break;
  }
  return {arrow::utf8(), "VARCHAR"};
}

arrow::Result<sql::Column> StandardColumn(const std::shared_ptr<arrow::Field>& field,
                                          bool /*key*/) {
  auto [type, name] = StandardType(field->type());
  return sql::Column{.field = arrow::field(field->name(), type, field->nullable()),
                     .type_name = std::move(name)};
}

// Some databases read X'00ff' as text, and some take a backslash in quotes for an escape, with
// which a value could end its literal.
arrow::Result<sql::Literals> CautiousLiterals(const arrow::Array& values,
                                              const arrow::Field& field) {
  ARROW_ASSIGN_OR_RAISE(sql::Literals literals, sql::StandardLiterals(values, field));
  for (const std::string& literal : literals) {
    if (!literal.starts_with("X'") && literal.find('\\') == std::string::npos) continue;
    return Refusal(field.name(), literal, "has no literal that every database reads alike",
                   "Load it in the arrow lane");
  }
  return literals;
}

bool Mentions(std::string_view vendor_name, std::initializer_list<std::string_view> words) {
  const std::string lower = Lower(vendor_name);
  return std::ranges::any_of(words,
                             [&](auto word) { return lower.find(word) != std::string::npos; });
}

// An empty part of `wanted` is any.
bool Matches(const sql::TableName& found, const sql::TableName& wanted) {
  const auto same = [](const std::string& a, const std::string& b) {
    return b.empty() || EqualIgnoringCase(a, b);
  };
  return same(found.catalog, wanted.catalog) && same(found.schema, wanted.schema) &&
         same(found.name, wanted.name);
}

// Returns the spellings in which the database may have stored a name.
arrow::Result<std::vector<sql::TableName>> TablesNamed(Connection& connection,
                                                       const sql::TableName& name) {
  std::string upper = name.name;
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  sql::TableName wanted = name;
  if (name.catalog.empty())
    wanted.catalog = connection.Option(ADBC_CONNECTION_OPTION_CURRENT_CATALOG);
  if (name.schema.empty())
    wanted.schema = connection.Option(ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA);
  std::vector<sql::TableName> found;
  for (const std::string& spelling : {name.name, Lower(name.name), upper}) {
    ARROW_ASSIGN_OR_RAISE(found, connection.Tables(spelling));
    std::erase_if(
        found, [&](const auto& each) { return !Matches(each, wanted) || each.name != spelling; });
    if (!found.empty()) break;
  }
  return found;
}

class NumberGuess final : public Guess {
 public:
  arrow::Status Observe(const arrow::StringArray& values) override {
    for (const auto text : values) {
      if (text) guess_.ObserveNumber(*text);
    }
    return arrow::Status::OK();
  }

  // A column of decimals stays one, though its values so far are whole or missing.
  std::shared_ptr<arrow::DataType> type() const override {
    const auto type = guess_.type();
    return guess_.empty() || type->id() == Type::INT64 ? arrow::decimal128(38, 0) : type;
  }

 private:
  TypeGuess guess_;
};

}  // namespace

arrow::Result<sql::Table> Vendor::Describe(Connection& connection,
                                           const sql::TableName& name) const {
  ARROW_ASSIGN_OR_RAISE(const auto found, TablesNamed(connection, name));
  sql::Table table{.name = name};
  if (found.empty()) return table;
  // What the name leaves out is left to the database, whose defaults ADBC need not tell.
  table.name.name = found[0].name;
  if (!name.schema.empty()) table.name.schema = found[0].schema;
  const auto schema = ResultSchema(connection, "SELECT * FROM " + dialect_.Quote(table.name));
  // Where the driver does not tell the current schema, the table that it listed may be in another.
  const bool may_be_elsewhere =
      name.schema.empty() && connection.Option(ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA).empty();
  if (!schema.ok() && may_be_elsewhere) return sql::Table{.name = name};
  ARROW_RETURN_NOT_OK(schema);
  table.exists = true;
  for (const auto& field : (*schema)->fields()) {
    const auto type = MeantType(*field);
    table.columns.push_back({.field = arrow::field(field->name(), type, field->nullable()),
                             .type_name = StandardType(type).second});
  }
  return table;
}

std::string Vendor::Resource(const Settings& settings, const sql::TableName& table) const {
  // The options may hold secrets, and a resource may be printed.
  std::string place = settings.driver;
  for (const auto& [key, value] : settings.database) place.append(key).append(value);
  return "adbc://" + std::to_string(std::hash<std::string>()(place) % 1'000'003) + "/" +
         Quote(table.ToString());
}

arrow::Result<std::vector<Output>> Vendor::Outputs(Connection& connection,
                                                   const std::string& select,
                                                   const sql::Table& /*table*/,
                                                   const ReadRequest& request) const {
  ARROW_ASSIGN_OR_RAISE(const auto schema, ResultSchema(connection, select));
  std::vector<Output> outputs;
  for (const auto& given : schema->fields()) outputs.push_back(OutputOf(*given, request));
  return outputs;
}

Output Vendor::OutputOf(const arrow::Field& given, const ReadRequest& request) const {
  // A driver that calls a query's column NOT NULL may not have thought of outer joins.
  Output output{
      arrow::field(given.name(), MeantType(given), given.nullable() || !request.query.empty())};
  if (IsUnsizedNumeric(given) && request.TypeInsteadOfGuess(given.name()) == nullptr) {
    output.field = output.field->WithType(arrow::null());
    output.guessed = true;
  }
  if (const std::string label = TypeLabel(given); !label.empty()) {
    output.field =
        WithLabel(WithLabel(output.field, kDialectKey, dialect_.name), kSourceTypeKey, label);
  }
  return output;
}

std::unique_ptr<Guess> Vendor::MakeGuess(const arrow::Field& /*field*/) const {
  return std::make_unique<NumberGuess>();
}

arrow::Status Vendor::Transact(Connection& connection, sql::Session::Step step) const {
  using Step = sql::Session::Step;
  if (!dialect_.transactions) return arrow::Status::OK();
  if (step == Step::kBegin) return connection.Begin();
  return step == Step::kCommit ? connection.Commit() : connection.Rollback();
}

// Without a lock, another run's staging table cannot be told from that of a run that has died.
// Dropping it makes that run fail before it publishes.
arrow::Result<std::vector<std::string>> Vendor::ListTables(Connection& connection,
                                                           const sql::TableName& table,
                                                           const std::string& prefix) const {
  ARROW_ASSIGN_OR_RAISE(const auto tables, connection.Tables(prefix + "%"));
  std::vector<std::string> names;
  for (const sql::TableName& found : tables) {
    if (found.name.starts_with(prefix) && Matches(found, {table.catalog, table.schema})) {
      names.push_back(found.name);
    }
  }
  return names;
}

arrow::Status Vendor::Ingest(Connection& connection, sql::Session& /*session*/,
                             const sql::LoadRequest& request, BatchReader& rows) const {
  const auto stored =
      connection.Ingest(IngestOptions(request.table, ADBC_INGEST_OPTION_MODE_APPEND),
                        arrow::schema(sql::FieldsOf(request.columns)), rows);
  if (!stored.status().IsNotImplemented()) return stored.status();
  return stored.status().WithMessage(stored.status().message(),
                                     ". --lane off loads by INSERT instead");
}

arrow::Result<std::shared_ptr<arrow::Schema>> Vendor::ResultSchema(
    Connection& connection, const std::string& select) const {
  auto described = connection.Describe(select);
  if (!described.status().IsNotImplemented() &&
      !(described.ok() && (*described)->num_fields() == 0)) {
    return described;
  }
  const sql::Select none = sql::Select::Of(dialect_, {.query = select, .where = "1 = 0"}, {});
  ARROW_ASSIGN_OR_RAISE(const auto stream, connection.Query(none.ToSql(dialect_)));
  return stream->schema();
}

sql::Dialect StandardDialect(std::string_view vendor_name, bool transactions) {
  sql::Dialect dialect{.name = "adbc",
                       .case_blind = true,
                       .new_column = StandardColumn,
                       .literals = CautiousLiterals,
                       .distinct = "",
                       .transactions = transactions,
                       .transactional_ddl = false,
                       .always_stage = true,
                       .create_table = "",
                       .rename_table = ""};
  if (Mentions(vendor_name, {"mysql", "mariadb", "bigquery", "databricks", "spark"}))
    dialect.quote = '`';
  return dialect;
}

Values IngestOptions(const sql::TableName& table, const char* mode) {
  Values options = {{ADBC_INGEST_OPTION_TARGET_TABLE, table.name}, {ADBC_INGEST_OPTION_MODE, mode}};
  if (!table.catalog.empty()) options[ADBC_INGEST_OPTION_TARGET_CATALOG] = table.catalog;
  if (!table.schema.empty()) options[ADBC_INGEST_OPTION_TARGET_DB_SCHEMA] = table.schema;
  return options;
}

}  // namespace bowshot::adbc

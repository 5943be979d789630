#include "connector/adbc/duckdb/vendor.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/adbc/duckdb/catalog.h"
#include "connector/adbc/duckdb/ingest.h"
#include "connector/adbc/duckdb/types.h"
#include "connector/adbc/nested.h"
#include "connector/adbc/reading.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "sql/select.h"

namespace bowshot::adbc::duckdb {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

constexpr std::string_view kName = "duckdb";
constexpr int64_t kRowGroupRows = 122'880;

// The driver turns microseconds into nanoseconds without a check. This is the last safe hour.
constexpr std::string_view kLongInterval = "abs(hour({c})) > 2562046";
constexpr std::string_view kHoldsLongInterval =
    R"(regexp_matches({c}::VARCHAR, '\d{7}:\d\d:\d\d'))";

constexpr std::string_view kListTables =
    "SELECT table_schema, table_name, table_type FROM information_schema.tables "
    "WHERE table_catalog = current_database()";

// An index lists its columns as the text of a list of SQL expressions.
constexpr std::string_view kListIndexes = R"sql(
  SELECT name, is_unique::INTEGER AS is_unique, unnest(columns) AS column_name FROM (
    SELECT database_name, schema_name, table_name, index_name AS name, is_unique,
           [replace(regexp_replace(c, '^"(.*)"$', '\1'), '""', '"')
            FOR c IN expressions::VARCHAR[]] AS columns
    FROM duckdb_indexes()
    UNION ALL SELECT database_name, schema_name, table_name, constraint_name, true, constraint_column_names
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE'))
  WHERE database_name = current_database() AND schema_name = {schema} AND table_name = {name})sql";

arrow::Result<sql::Column> NewColumn(const std::shared_ptr<arrow::Field>& field, bool /*key*/) {
  const auto column = [&](const TypePtr& type, std::string name) {
    return sql::Column{.field = arrow::field(field->name(), type, field->nullable()),
                       .type_name = std::move(name)};
  };
  if (Label(*field, kDialectKey) == kName) {
    ParsedType own = ParseTypeName(Label(*field, kSourceTypeKey).value_or(""));
    const TypePtr both = Widen(own.holds, field->type());
    // A new file has the storage format that older releases read, which lacks these types.
    const bool recent = own.name.find("VARIANT") != std::string::npos ||
                        own.name.find("GEOMETRY") != std::string::npos;
    if (!own.name.empty() && !recent && both != nullptr && both->Equals(*own.holds)) {
      return column(own.holds, std::move(own.name));
    }
  }
  const TypePtr type = Storable(field->type());
  return column(type, TypeName(*type));
}

std::string Ordered(const std::string& expression, const arrow::Field& field) {
  return IsText(*field.type()) ? "encode(" + expression + "::VARCHAR)" : expression;
}

// DuckDB holds one month equal to 30 days, and -0.0 to 0.0.
std::string Exact(const std::string& expression, const sql::Column& column) {
  const arrow::Type::type id = column.field->type()->id();
  if (id == arrow::Type::INTERVAL_MONTH_DAY_NANO || arrow::is_nested(id))
    return expression + "::VARCHAR";
  return Ordered(expression, *column.field);
}

sql::Dialect MakeDialect() {
  return {.name = kName,
          .case_blind = true,
          .new_column = NewColumn,
          .literals = Literals,
          .ordered = Ordered,
          .exact = Exact,
          .single_writer = true,
          .indexes_first = true,
          .create_scratch = "CREATE TEMPORARY TABLE {table} ({columns})",
          .scratch_schema = "temp",
          .add_primary_key = "ALTER TABLE {table} ADD PRIMARY KEY ({columns})",
          .widen_column = "ALTER TABLE {table} ALTER COLUMN {column} TYPE {type}",
          .update_form = sql::Dialect::UpdateForm::kFrom,
          .list_tables = kListTables,
          .list_indexes = kListIndexes};
}

bool Holds(const TypePtr& type, arrow::Type::type id) {
  return type->id() == id || std::ranges::any_of(type->fields(), [&](const auto& field) {
           return Holds(field->type(), id);
         });
}

// DuckDB's own text can say what Arrow cannot, such as infinity.
TypePtr WithTimesAsText(const TypePtr& type) {
  return MapLeaves(type, [](const TypePtr& leaf) {
    return arrow::is_temporal(leaf->id()) || arrow::is_interval(leaf->id()) ? arrow::utf8() : leaf;
  });
}

class DuckDb final : public Vendor {
 public:
  DuckDb() : Vendor(MakeDialect()) {}

  arrow::Status Prepare(Connection& connection) const override {
    // Its "lossless" Arrow types garble booleans within lists, so exactness is had by casts.
    ARROW_RETURN_NOT_OK(connection.Execute("SET arrow_lossless_conversion = false"));
    return connection.Execute("SET TimeZone = 'UTC'").status();
  }

  arrow::Result<sql::Table> Describe(Connection& connection,
                                     const sql::TableName& name) const override {
    return DescribeTable(connection, name);
  }

  std::string Resource(const Settings& settings, const sql::TableName& table) const override {
    if (settings.file.empty()) return Vendor::Resource(settings, table);
    return "duckdb://" + settings.file + "#" + Quote(Lower(table.schema)) + "." +
           Quote(Lower(table.name));
  }

  arrow::Result<std::vector<Output>> Outputs(Connection& connection, const std::string& select,
                                             const sql::Table& table,
                                             const ReadRequest& request) const override {
    // As a subquery it can only be a SELECT: the driver would run any statements before the last.
    const std::string from = sql::Select::Of(dialect(), {.query = select}, {}).from;
    ARROW_ASSIGN_OR_RAISE(const Rows described,
                          connection.QueryText("DESCRIBE SELECT * FROM " + from));
    std::vector<Output> outputs;
    for (const auto& row : described) {
      const auto held = FindColumn(sql::FieldsOf(table.columns), row.at(0));
      const bool nullable = !held || table.columns[*held].field->nullable();
      outputs.push_back(ExactOutput(row.at(0), row.at(1), nullable, request));
    }
    return outputs;
  }

  // No other process can change the file, so the parts need no common snapshot.
  arrow::Result<std::vector<std::string>> Parts(Connection& connection,
                                                const sql::Table& table) const override {
    std::vector<std::string> parts;
    if (FindColumn(sql::FieldsOf(table.columns), "rowid")) return parts;
    ARROW_ASSIGN_OR_RAISE(const int64_t rows, StoredRows(connection, table.name));
    for (int64_t first = 0; rows > kRowGroupRows && first < rows; first += kRowGroupRows) {
      const int64_t end = first + kRowGroupRows;
      parts.push_back("rowid >= " + std::to_string(first) +
                      (end < rows ? " AND rowid < " + std::to_string(end) : ""));
    }
    return parts;
  }

  arrow::Result<ArrayPtr> Mend(ArrayPtr values, const arrow::Field& field) const override {
    if (!Label(field, kNativeKey)) {
      ARROW_RETURN_NOT_OK(RefuseEndless(*values, field, -std::numeric_limits<int32_t>::max() + 1,
                                        -std::numeric_limits<int64_t>::max() + 1));
    }
    return values;
  }

  std::string native() const override { return std::string(kName); }

  arrow::Status Transact(Connection& connection, sql::Session::Step step) const override {
    using Step = sql::Session::Step;
    // COMMIT would report success for a transaction that has been aborted.
    if (step == Step::kCommit) ARROW_RETURN_NOT_OK(connection.Execute("SELECT 1"));
    const char* statement = step == Step::kBegin    ? "BEGIN"
                            : step == Step::kCommit ? "COMMIT"
                                                    : "ROLLBACK";
    return connection.Execute(statement).status();
  }

  arrow::Status Check(const ArrayPtr& values, const sql::Column& column,
                      Lane /*lane*/) const override {
    if (!Holds(values->type(), arrow::Type::INTERVAL_MONTH_DAY_NANO)) return arrow::Status::OK();
    return VisitLeaves(*values, [&](const arrow::Array& leaf) {
      if (leaf.type_id() != arrow::Type::INTERVAL_MONTH_DAY_NANO) return arrow::Status::OK();
      for (const auto span : static_cast<const arrow::MonthDayNanoIntervalArray&>(leaf)) {
        if (!span || span->nanoseconds % 1000 == 0) continue;
        return Refusal(column.field->name(), std::to_string(span->nanoseconds) + " ns",
                       "is finer than DuckDB's INTERVAL", "Load the column as text with --columns");
      }
      return arrow::Status::OK();
    });
  }

  arrow::Status Ingest(Connection& connection, sql::Session& /*session*/,
                       const sql::LoadRequest& request, BatchReader& rows) const override {
    return IngestRows(connection, dialect(), request, rows);
  }

 private:
  Output ExactOutput(const std::string& name, const std::string& type_name, bool nullable,
                     const ReadRequest& request) const {
    ParsedType type = ParseTypeName(type_name);
    const auto declared = FindColumn(request.declared, name);
    if (declared && IsText(*request.declared[*declared]->type()))
      type.holds = WithTimesAsText(type.holds);

    Output output{arrow::field(name, type.holds, nullable)};
    const std::string carried = TypeName(*Transported(type.holds));
    if (carried != type.name) output.expression = "CAST(" + Quote(name) + " AS " + carried + ")";
    if (Holds(type.holds, arrow::Type::INTERVAL_MONTH_DAY_NANO)) {
      const auto test = arrow::is_nested(type.holds->id()) ? kHoldsLongInterval : kLongInterval;
      const std::string message = "column " + Quote(name) +
                                  " holds an interval that is too long for " +
                                  "nanoseconds. Read the column as text with --columns";
      output.expression = "CASE WHEN " + sql::Fill(test, {{"c", Quote(name)}}) + " THEN error(" +
                          Quote(message, '\'') + ") ELSE " +
                          (output.expression.empty() ? Quote(name) : output.expression) + " END";
    }
    // Every SUM of integers is a HUGEINT, and few need the 39th digit.
    if (type.holds->id() == arrow::Type::DECIMAL256 && !declared && request.native != kName) {
      output.field = output.field->WithType(arrow::decimal128(38, 0));
      output.guessed = true;
    }
    output.field =
        WithLabel(WithLabel(output.field, kDialectKey, kName), kSourceTypeKey, type_name);
    const auto existing = FindColumn(request.existing, name);
    const bool stays = (!declared || request.declared[*declared]->type()->Equals(*type.holds)) &&
                       (!existing || request.existing[*existing]->type()->Equals(*type.holds));
    if (request.native == kName && stays) output.field = WithLabel(output.field, kNativeKey, kName);
    return output;
  }

  // Counts deleted rows too, as row ids do. A view has none.
  static arrow::Result<int64_t> StoredRows(Connection& connection, const sql::TableName& table) {
    ARROW_ASSIGN_OR_RAISE(const Rows size,
                          connection.QueryText(sql::Fill(
                              "SELECT estimated_size FROM duckdb_tables() WHERE database_name = "
                              "{catalog} AND schema_name = {schema} AND table_name = {name}",
                              {{"catalog", Quote(table.catalog, '\'')},
                               {"schema", Quote(table.schema, '\'')},
                               {"name", Quote(table.name, '\'')}})));
    return size.empty() ? 0 : ParseInteger(size[0].at(0)).value_or(0);
  }
};

}  // namespace

std::shared_ptr<const Vendor> MakeVendor() { return std::make_shared<DuckDb>(); }

}  // namespace bowshot::adbc::duckdb

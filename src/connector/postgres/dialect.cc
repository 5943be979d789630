#include "connector/postgres/dialect.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/postgres/codec/encoder.h"
#include "connector/postgres/system_catalog.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using Kind = Type::Kind;
using FieldPtr = std::shared_ptr<arrow::Field>;

constexpr std::string_view kListTables = R"(
SELECT nspname, relname, CASE WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
  AND nspname <> 'information_schema' AND NOT starts_with(nspname::text, 'pg_')
  AND has_any_column_privilege(c.oid, 'SELECT'))";

constexpr std::string_view kListIndexes = R"(
SELECT indexrelid::text, indisunique::int, attname
FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = relnamespace
  CROSS JOIN unnest(indkey) WITH ORDINALITY k (number, place)
  JOIN pg_attribute ON attrelid = c.oid AND attnum = number
WHERE nspname = {schema} AND relname = {name} AND indisvalid AND indpred IS NULL
  AND indexprs IS NULL AND place <= indnkeyatts
ORDER BY indexrelid, place)";

std::string StandIn(const Type& type) {
  if (IsPortable(type)) return type.base_name;
  if (type.kind != Kind::kArray) return "text";
  return type.element().members.empty() ? StandIn(type.element()) + "[]" : "text[]";
}

bool HoldsStruct(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRUCT ||
         (type.id() == arrow::Type::LIST && HoldsStruct(*type.field(0)->type()));
}

std::string NumericName(const arrow::DecimalType& type) {
  if (type.scale() < 0 || type.scale() > type.precision()) return "numeric";
  return "numeric(" + std::to_string(type.precision()) + "," + std::to_string(type.scale()) + ")";
}

// Returns the type of a new column for values that come with no Postgres type of their own.
std::string DefaultTypeName(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return "boolean";
    case arrow::Type::INT8:
    case arrow::Type::UINT8:
    case arrow::Type::INT16:
      return "smallint";
    case arrow::Type::UINT16:
    case arrow::Type::INT32:
      return "integer";
    case arrow::Type::UINT32:
    case arrow::Type::INT64:
      return "bigint";
    case arrow::Type::UINT64:
      return "numeric(20,0)";
    case arrow::Type::FLOAT:
      return "real";
    case arrow::Type::DOUBLE:
      return "double precision";
    case arrow::Type::DECIMAL128:
    case arrow::Type::DECIMAL256:
      return NumericName(static_cast<const arrow::DecimalType&>(type));
    case arrow::Type::BINARY:
    case arrow::Type::FIXED_SIZE_BINARY:
      return "bytea";
    case arrow::Type::DATE32:
      return "date";
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return "time without time zone";
    case arrow::Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty()
                 ? "timestamp without time zone"
                 : "timestamp with time zone";
    case arrow::Type::DURATION:
    case arrow::Type::INTERVAL_MONTHS:
    case arrow::Type::INTERVAL_DAY_TIME:
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return "interval";
    case arrow::Type::LIST: {
      // An array of arrays would have to be rectangular.
      const arrow::DataType& element = *type.field(0)->type();
      return arrow::is_nested(element.id()) ? "jsonb" : DefaultTypeName(element) + "[]";
    }
    default:
      if (IsUuid(type)) return "uuid";
      return IsJson(type) || arrow::is_nested(type.id()) ? "jsonb" : "text";
  }
}

// Whether a field's values are in the encoding of `type` already.
bool IsNativeFor(const arrow::Field& field, const Type& type) {
  // A domain of the same name may have other bounds here, to which the server would round.
  return field.type()->id() == arrow::Type::BINARY && Label(field, kNativeKey) == type.bare_name &&
         (type.modifier < 0 || PlainTypeName(field) == type.base_name);
}

FieldPtr WantedField(const FieldPtr& offered, const FieldPtr& column, const Type& type) {
  const FieldPtr bare = WithTypeLabels(column->RemoveMetadata(), type);
  if (!IsNativeFor(*offered, type)) return bare->WithType(WantedType(type, offered->type()));
  return WithLabel(bare->WithType(arrow::binary()), kNativeKey, type.bare_name);
}

arrow::Result<sql::Column> NewColumn(SystemCatalog& catalog, const FieldPtr& field) {
  const bool native = Label(*field, kNativeKey).has_value();
  std::vector<std::string> names;
  if (Label(*field, kDialectKey) == kDialectName) {
    names = {Label(*field, kSourceTypeKey).value_or(""), PlainTypeName(*field)};
  }
  if (!native) names.push_back(DefaultTypeName(*field->type()));

  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Type> type, catalog.TypeNamed(name));
    if (type && (!native || IsNativeFor(*field, *type))) {
      return sql::Column{.field = WantedField(field, field, *type),
                         .type_name = type->name,
                         .max_length = MaxLength(*type)};
    }
  }
  return arrow::Status::TypeError("column ", Quote(field->name()), ": the target has no type ",
                                  PlainTypeName(*field), ". Copy it as text with --columns '",
                                  field->name(), ":text'.");
}

FieldPtr Adapt(const SystemCatalog& catalog, const FieldPtr& offered, const sql::Column& existing) {
  const Type* type = catalog.Known(Label(*existing.field, kSourceTypeKey).value_or(""));
  if (type == nullptr) return nullptr;
  const FieldPtr wanted = WantedField(offered, existing.field, *type);
  // Only a built-in type with an Arrow type of its own can be widened to another.
  const bool may_widen = wanted->type()->Equals(existing.field->type()) && !HasOpenNumeric(*type) &&
                         IsPortable(*type) && type->oid == type->declared_oid &&
                         type->kind != Kind::kOther && !Label(*wanted, kNativeKey);
  return may_widen ? nullptr : wanted;
}

arrow::Result<sql::Literals> Literals(const arrow::Array& values, const arrow::Field& field) {
  ARROW_ASSIGN_OR_RAISE(sql::Literals literals, sql::StandardLiterals(values, field));
  for (std::string& literal : literals) {
    // X'00' would be a string of bits.
    if (literal.starts_with("X'")) literal.replace(0, 2, "'\\x");
  }
  return literals;
}

std::string AsBytes(const std::string& expression) {
  return "(" + expression + ")::text COLLATE \"C\"";
}

std::string Ordered(const std::string& expression, const arrow::Field& field) {
  if (IsUuid(*field.type())) return AsBytes(expression);  // There is no max() of a uuid.
  const std::string type = PlainTypeName(field);
  if (!IsText(*field.type()) || type.starts_with("numeric")) return expression;
  // A cast to text would drop the padding of a value, but not that of a bound.
  const bool padded = type.starts_with("character(") || type == "bpchar";
  return padded ? expression + " COLLATE \"C\"" : AsBytes(expression);
}

std::string Exact(const std::string& expression, const sql::Column& column) {
  // A collation or a type of the user's own may have other ideas of equality.
  const std::string& type = column.type_name;
  constexpr std::string_view kExact[] = {"smallint", "integer", "bigint", "boolean",
                                         "date",     "uuid",    "bytea",  "text"};
  const bool exact =
      std::ranges::count(kExact, type) > 0 || type.starts_with("numeric(") ||
      type.starts_with("timestamp") ||
      (type.starts_with("character varying") && type.find(" COLLATE ") == std::string::npos);
  return exact ? expression : AsBytes(expression);
}

}  // namespace

FieldPtr WithTypeLabels(const FieldPtr& field, const Type& type) {
  const FieldPtr labelled =
      WithLabel(WithLabel(field, kDialectKey, kDialectName), kSourceTypeKey, type.name);
  const std::string plain = HoldsStruct(*field->type()) ? "jsonb" : StandIn(type);
  const bool built_in = type.oid == type.declared_oid && IsPortable(type);
  return built_in ? labelled : WithLabel(labelled, kPlainTypeKey, plain);
}

std::string PlainTypeName(const arrow::Field& field) {
  if (Label(field, kDialectKey) != kDialectName) return "";
  return Label(field, kPlainTypeKey).value_or(Label(field, kSourceTypeKey).value_or(""));
}

int64_t MaxLength(const Type& type) {
  const bool varchar = type.bare_name == "character varying" && type.oid == type.declared_oid;
  return varchar && type.modifier >= 4 ? type.modifier - 4 : 0;
}

const sql::Dialect& ReadDialect() {
  static const sql::Dialect dialect{
      .name = kDialectName, .max_name_bytes = 63, .literals = Literals, .ordered = Ordered};
  return dialect;
}

sql::Dialect LoadDialect(const std::function<SystemCatalog&()>& catalog) {
  sql::Dialect dialect = ReadDialect();
  dialect.new_column = [catalog](const FieldPtr& field, bool /*key*/) {
    return NewColumn(catalog(), field);
  };
  dialect.adapt = [catalog](const FieldPtr& offered, const sql::Column& existing) {
    return Adapt(catalog(), offered, existing);
  };
  dialect.exact = Exact;
  dialect.create_scratch = "CREATE UNLOGGED TABLE {table} ({columns})";
  dialect.clone_table = "CREATE TABLE {new} (LIKE {table} INCLUDING ALL EXCLUDING INDEXES)";
  dialect.add_primary_key = "ALTER TABLE {table} ADD PRIMARY KEY ({columns})";
  dialect.widen_column = "ALTER TABLE {table} ALTER COLUMN {column} TYPE {type}";
  dialect.override_identity = "OVERRIDING SYSTEM VALUE";
  dialect.analyze = "ANALYZE {table} ({columns})";
  dialect.not_null = "CONSTRAINT {name} NOT NULL";
  // A hash join spills, and updates the target's pages out of order.
  dialect.begin_lookups =
      "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; "
      "SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
  dialect.end_lookups =
      "SET LOCAL enable_hashjoin TO DEFAULT; SET LOCAL enable_mergejoin TO DEFAULT; "
      "SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL jit TO DEFAULT";
  dialect.list_tables = kListTables;
  dialect.list_indexes = kListIndexes;
  dialect.update_form = sql::Dialect::UpdateForm::kFrom;
  return dialect;
}

}  // namespace bowshot::postgres

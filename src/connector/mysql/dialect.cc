#include "connector/mysql/dialect.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "connector/mysql/column_type.h"
#include "core/cast.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::mysql {
namespace {

using arrow::Type;

constexpr std::string_view kName = "mysql";

// An index entry has at most 3,072 bytes: room for three such columns in utf8mb4.
constexpr int kKeyLength = 255;
constexpr int kLongestKey = 768;
// Longer VARCHARs soon pass the 65,535 bytes that a row may declare.
constexpr int kLongestVarchar = 1024;

constexpr std::string_view kListTables =
    "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema "
    "NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')";

constexpr std::string_view kListIndexes =
    "SELECT index_name, non_unique = 0, column_name FROM information_schema.statistics "
    "WHERE table_schema = {schema} AND table_name = {name} ORDER BY seq_in_index";

ColumnType IntegerColumn(const arrow::DataType& type) {
  const int width = type.byte_width();
  ColumnType column = ColumnType::Named(width == 1   ? "tinyint"
                                        : width == 2 ? "smallint"
                                        : width == 4 ? "int"
                                                     : "bigint");
  column.is_unsigned = arrow::is_unsigned_integer(type.id());
  return column;
}

std::optional<ColumnType> DecimalColumn(const arrow::DecimalType& type) {
  const int scale = std::max(type.scale(), 0);
  const int precision = std::max(type.precision() - type.scale(), 0) + scale;
  if (precision > 65 || scale > 30) return std::nullopt;
  return ColumnType::Named("decimal", {precision, scale});
}

// Returns nothing for a type that only text can hold.
std::optional<ColumnType> ColumnFor(const arrow::DataType& type, bool key) {
  if (arrow::is_integer(type.id())) return IntegerColumn(type);
  if (arrow::is_decimal(type.id())) {
    return DecimalColumn(static_cast<const arrow::DecimalType&>(type));
  }
  if (IsUuid(type)) return ColumnType::Named("char", {36});
  if (!key && (IsJson(type) || arrow::is_nested(type.id()))) return ColumnType::Named("json");
  switch (type.id()) {
    case Type::BOOL:
      return ColumnType::Named("tinyint", {1});
    case Type::FLOAT:
      return ColumnType::Named("float");
    case Type::DOUBLE:
      return ColumnType::Named("double");
    case Type::DATE32:
      return ColumnType::Named("date");
    case Type::TIMESTAMP: {
      ColumnType column = ColumnType::Named("datetime", {6});
      column.in_utc = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
      return column;
    }
    case Type::TIME32:
    case Type::TIME64:
    case Type::DURATION:
      return ColumnType::Named("time", {6});
    case Type::FIXED_SIZE_BINARY:
      if (type.byte_width() <= 255) return ColumnType::Named("binary", {type.byte_width()});
      [[fallthrough]];
    case Type::BINARY:
      return key ? ColumnType::Named("varbinary", {kKeyLength}) : ColumnType::Named("longblob");
    default:
      return std::nullopt;
  }
}

// Returns the type that a MySQL source gave the column, if that is one to create again.
std::optional<ColumnType> LabelledColumn(const arrow::Field& field, bool key) {
  if (Label(field, kDialectKey) != kName) return std::nullopt;
  auto type = ColumnType::Parse(Label(field, kSourceTypeKey).value_or(""));
  if (!type) return std::nullopt;
  const bool holds_field = type->ReadAs()->Equals(*field.type()) ||
                           (type->family == Family::kTime && arrow::is_time(field.type()->id()));
  const bool sized = type->name.ends_with("char") || type->name.ends_with("binary");
  const bool listed = !type->members.empty();
  const bool spatial = type->family == Family::kBytes && !sized && !type->name.ends_with("blob");
  if (!holds_field || type->family == Family::kNull || type->name == "vector") return std::nullopt;
  if (type->family != Family::kText && type->family != Family::kBytes) return type;
  if (sized ? type->size() <= (key ? kLongestKey : kLongestVarchar) : listed || spatial)
    return type;
  return std::nullopt;
}

sql::Column NewColumn(const std::shared_ptr<arrow::Field>& field, bool key,
                      const std::string& collation) {
  std::optional<ColumnType> type = LabelledColumn(*field, key);
  if (!type) type = ColumnFor(*field->type(), key);
  if (!type)
    type = key ? ColumnType::Named("varchar", {kKeyLength}) : ColumnType::Named("longtext");

  sql::Column column{.field = field->WithType(type->StoredAs()), .type_name = type->ToSql()};
  if (type->family == Family::kText) column.type_name += " COLLATE " + collation;
  if (type->name.ends_with("char")) column.max_length = type->size();
  if (type->name == "datetime" && type->in_utc) {
    column.type_name += " COMMENT " + Quote(kUtcComment, '\'');
  }
  return column;
}

arrow::Result<sql::Literals> Literals(const arrow::Array& values, const arrow::Field& field) {
  ARROW_ASSIGN_OR_RAISE(const auto printable, Printable(values));
  if (printable->type_id() != Type::STRING) return sql::StandardLiterals(*printable, field);
  sql::Literals literals;
  for (const auto text : static_cast<const arrow::StringArray&>(*printable)) {
    literals.push_back(text ? TextLiteral(*text) : "NULL");
  }
  return literals;
}

std::string Ordered(const std::string& expression, const arrow::Field& field) {
  if (!IsText(*field.type())) return expression;
  return "CAST(CONVERT(" + expression + " USING utf8mb4) AS BINARY)";
}

// A sort looks only at the start of a long value, so such values stand for themselves by a digest.
std::string Exact(const std::string& expression, const sql::Column& column) {
  const arrow::DataType& type = *column.field->type();
  if (!IsText(type) && !IsJson(type) && type.id() != Type::BINARY) return expression;
  const std::string bytes = "CAST(" + expression + " AS BINARY)";
  return column.max_length > 0 && column.max_length <= kLongestKey ? bytes
                                                                   : "SHA2(" + bytes + ", 256)";
}

// A wider TIMESTAMP would be a DATETIME, which other sessions no longer see in their own zone.
std::shared_ptr<arrow::Field> Adapt(const std::shared_ptr<arrow::Field>& /*offered*/,
                                    const sql::Column& existing) {
  return existing.type_name.starts_with("timestamp") ? existing.field : nullptr;
}

}  // namespace

sql::Dialect MakeDialect(std::string collation) {
  return {
      .name = kName,
      .quote = '`',
      .max_name_bytes = 64,
      .counts_characters = true,
      .case_blind = true,
      .new_column = [collation = std::move(collation)](
                        const std::shared_ptr<arrow::Field>& field,
                        bool key) { return NewColumn(field, key, collation); },
      .adapt = Adapt,
      .literals = Literals,
      .ordered = Ordered,
      .exact = Exact,
      .distinct = "NOT ({a} <=> {b})",
      .transactional_ddl = false,
      .create_table = "CREATE TABLE {table} ({columns}) ENGINE = InnoDB",
      .create_scratch = "CREATE TABLE {table} ({columns}) ENGINE = InnoDB",
      .rename_table = "RENAME TABLE {table} TO {new}",
      .clone_table = "CREATE TABLE {new} LIKE {table}",
      .swap_tables = "RENAME TABLE {table} TO {old}, {new} TO {table}",
      .widen_column = "ALTER TABLE {table} MODIFY COLUMN {column} {type} {attributes}",
      .create_index = "CREATE INDEX bowshot_key ON {table} ({columns})",
      .update_form = sql::Dialect::UpdateForm::kJoin,
      .list_tables = kListTables,
      .list_indexes = kListIndexes,
  };
}

std::string TextLiteral(std::string_view text) {
  // What a backslash means depends on the mode.
  const bool plain = text.find_first_of(std::string_view("\\\0", 2)) == std::string_view::npos;
  return plain ? Quote(text, '\'') : "_utf8mb4 X'" + arrow::HexEncode(text) + "'";
}

arrow::Result<std::shared_ptr<arrow::Array>> Printable(const arrow::Array& values) {
  std::shared_ptr<arrow::Array> array = arrow::MakeArray(values.data());
  if (IsJson(*values.type())) return static_cast<const arrow::ExtensionArray&>(*array).storage();
  switch (values.type_id()) {
    case Type::BOOL:
      return CastExactly(array, arrow::int8(), "");
    case Type::FLOAT:
      // The server reads a double and rounds that, which would round a float's own text twice.
      return CastExactly(array, arrow::float64(), "");
    case Type::TIMESTAMP:
      return values.View(
          arrow::timestamp(static_cast<const arrow::TimestampType&>(*values.type()).unit()));
    default:
      return array;
  }
}

}  // namespace bowshot::mysql

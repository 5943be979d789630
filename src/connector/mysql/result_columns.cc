#include "connector/mysql/result_columns.h"

#include <algorithm>
#include <span>
#include <string_view>

#include <mysql.h>

namespace bowshot::mysql {
namespace {

constexpr unsigned int kBinaryCharset = 63;

// MariaDB's JSON is text with a check, which only this attribute tells of.
bool IsMariaDbJson(const MYSQL_FIELD& field) {
  MARIADB_CONST_STRING format{};
  mariadb_field_attr(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME);
  return format.str != nullptr && std::string_view(format.str, format.length) == "json";
}

ColumnType DecimalOf(const MYSQL_FIELD& field) {
  // The length is that of the longest text, with its point and sign.
  const int marks = (field.decimals > 0 ? 1 : 0) + ((field.flags & UNSIGNED_FLAG) != 0 ? 0 : 1);
  const auto digits = static_cast<int>(std::min<unsigned long>(field.length, 100)) - marks;
  return ColumnType::Named("decimal", {digits, static_cast<int>(std::min(field.decimals, 38U))});
}

ColumnType TypeOf(const MYSQL_FIELD& field) {
  const int fraction = static_cast<int>(std::min(field.decimals, 6U));
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      return ColumnType::Named("tinyint");
    case MYSQL_TYPE_SHORT:
      return ColumnType::Named("smallint");
    case MYSQL_TYPE_INT24:
      return ColumnType::Named("mediumint");
    case MYSQL_TYPE_LONG:
      return ColumnType::Named("int");
    case MYSQL_TYPE_LONGLONG:
      return ColumnType::Named("bigint");
    case MYSQL_TYPE_YEAR:
      return ColumnType::Named("year");
    case MYSQL_TYPE_BIT:
      return ColumnType::Named("bit", {static_cast<int>(field.length)});
    case MYSQL_TYPE_FLOAT:
      return ColumnType::Named("float");
    case MYSQL_TYPE_DOUBLE:
      return ColumnType::Named("double");
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return DecimalOf(field);
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return ColumnType::Named("date");
    case MYSQL_TYPE_DATETIME:
      return ColumnType::Named("datetime", {fraction});
    case MYSQL_TYPE_TIMESTAMP:
      return ColumnType::Named("timestamp", {fraction});
    case MYSQL_TYPE_TIME:
      return ColumnType::Named("time", {fraction});
    case MYSQL_TYPE_JSON:
      return ColumnType::Named("json");
    case MYSQL_TYPE_GEOMETRY:
      return ColumnType::Named("geometry");
    case MYSQL_TYPE_NULL:
      return ColumnType::Named("null");
    default:
      if (IsMariaDbJson(field)) return ColumnType::Named("json");
      return ColumnType::Named(field.charsetnr == kBinaryCharset ? "longblob" : "longtext");
  }
}

}  // namespace

std::vector<ResultColumn> ResultColumnsOf(const st_mysql_field* fields, unsigned int count) {
  std::vector<ResultColumn> columns;
  for (const MYSQL_FIELD& field : std::span(fields, count)) {
    ColumnType type = TypeOf(field);
    type.is_unsigned = type.family == Family::kInteger && (field.flags & UNSIGNED_FLAG) != 0;
    columns.push_back({field.name, std::move(type)});
  }
  return columns;
}

}  // namespace bowshot::mysql

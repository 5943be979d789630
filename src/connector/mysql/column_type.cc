#include "connector/mysql/column_type.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/strings.h"
#include "core/text/cursor.h"
#include "core/types.h"

namespace bowshot::mysql {
namespace {

struct Known {
  std::string_view name;
  Family family;
  int width = 0;
};

constexpr Known kKnown[] = {
    {"tinyint", Family::kInteger, 1},
    {"smallint", Family::kInteger, 2},
    {"mediumint", Family::kInteger, 4},
    {"int", Family::kInteger, 4},
    {"bigint", Family::kInteger, 8},
    {"year", Family::kYear, 2},
    {"bit", Family::kBit},
    {"float", Family::kFloat, 4},
    {"double", Family::kFloat, 8},
    {"decimal", Family::kDecimal},
    {"date", Family::kDate},
    {"datetime", Family::kDateTime},
    {"timestamp", Family::kDateTime},
    {"time", Family::kTime},
    {"char", Family::kText},
    {"varchar", Family::kText},
    {"tinytext", Family::kText},
    {"text", Family::kText},
    {"mediumtext", Family::kText},
    {"longtext", Family::kText},
    {"enum", Family::kText},
    {"set", Family::kText},
    {"uuid", Family::kText},
    {"inet4", Family::kText},
    {"inet6", Family::kText},
    {"json", Family::kJson},
    {"binary", Family::kBytes},
    {"varbinary", Family::kBytes},
    {"tinyblob", Family::kBytes},
    {"blob", Family::kBytes},
    {"mediumblob", Family::kBytes},
    {"longblob", Family::kBytes},
    {"vector", Family::kBytes},
    {"geometry", Family::kBytes},
    {"point", Family::kBytes},
    {"linestring", Family::kBytes},
    {"polygon", Family::kBytes},
    {"multipoint", Family::kBytes},
    {"multilinestring", Family::kBytes},
    {"multipolygon", Family::kBytes},
    {"geomcollection", Family::kBytes},
    {"geometrycollection", Family::kBytes},
    {"null", Family::kNull},
};

bool TakeSizes(text::Cursor& cursor, std::vector<int>& sizes) {
  do {
    int64_t size = 0;
    if (sizes.size() == 2 || !cursor.TakeNumber(1, 9, size)) return false;
    sizes.push_back(static_cast<int>(size));
  } while (cursor.Take(','));
  return true;
}

bool TakeMembers(text::Cursor& cursor, std::vector<std::string>& members) {
  const auto in_quotes = [](char c) { return c != '\''; };
  do {
    if (!cursor.Take('\'')) return false;
    std::string member(cursor.TakeWhile(in_quotes));
    while (cursor.Take("''")) member.append("'").append(cursor.TakeWhile(in_quotes));
    if (!cursor.Take('\'')) return false;
    members.push_back(std::move(member));
  } while (cursor.Take(','));
  // The catalogue escapes some characters, and shows those outside the Basic Plane as "?".
  const auto is_doubtful = [](const std::string& member) {
    return std::ranges::any_of(member,
                               [](unsigned char c) { return c < ' ' || c == '\\' || c == '?'; });
  };
  if (std::ranges::any_of(members, is_doubtful)) members.clear();
  return true;
}

std::shared_ptr<arrow::DataType> IntegerType(int width, bool is_unsigned) {
  if (width == 1) return is_unsigned ? arrow::uint8() : arrow::int8();
  if (width == 2) return is_unsigned ? arrow::uint16() : arrow::int16();
  if (width == 4) return is_unsigned ? arrow::uint32() : arrow::int32();
  return is_unsigned ? arrow::uint64() : arrow::int64();
}

}  // namespace

ColumnType ColumnType::Named(std::string_view name, std::vector<int> sizes) {
  const Known& known = *std::ranges::find(kKnown, name, &Known::name);
  return {.name = known.name,
          .family = known.family,
          .width = known.width,
          .sizes = std::move(sizes),
          .in_utc = name == "timestamp"};
}

std::optional<ColumnType> ColumnType::Parse(std::string_view text) {
  text::Cursor cursor(text);
  const std::string_view name =
      cursor.TakeWhile([](char c) { return (c >= 'a' && c <= 'z') || text::IsDigit(c); });
  if (std::ranges::count(kKnown, name, &Known::name) == 0) return std::nullopt;
  ColumnType type = Named(name);
  if (cursor.Take('(')) {
    const bool listed = name == "enum" || name == "set";
    const bool taken = listed ? TakeMembers(cursor, type.members) : TakeSizes(cursor, type.sizes);
    if (!taken || !cursor.Take(')')) return std::nullopt;
  }
  type.is_unsigned = cursor.Take(" unsigned");
  cursor.Take(" zerofill");
  if (!cursor.done() && !cursor.Take(' ')) return std::nullopt;
  const bool fractional = type.family == Family::kDateTime || type.family == Family::kTime;
  if (fractional && type.size() > 6) return std::nullopt;
  return type;
}

std::string ColumnType::ToSql() const {
  std::vector<std::string> arguments;
  arguments.reserve(sizes.size() + members.size());
  for (const int size : sizes) arguments.push_back(std::to_string(size));
  for (const std::string& member : members) arguments.push_back(Quote(member, '\''));
  return std::string(name) + (arguments.empty() ? "" : "(" + Join(arguments, ",") + ")") +
         (is_unsigned ? " unsigned" : "");
}

std::shared_ptr<arrow::DataType> ColumnType::ReadAs() const {
  switch (family) {
    case Family::kInteger:
      return IntegerType(width, is_unsigned);
    case Family::kYear:
      return arrow::int16();
    case Family::kBit:
      return size() == 1 ? arrow::boolean() : arrow::uint64();
    case Family::kFloat:
      return width == 4 ? arrow::float32() : arrow::float64();
    case Family::kDecimal:
      return DecimalType(std::min(std::max(size(0), size(1)), 76), size(1));
    case Family::kDate:
      return arrow::date32();
    case Family::kDateTime:
      return arrow::timestamp(arrow::TimeUnit::MICRO, in_utc ? "UTC" : "");
    case Family::kTime:
      return arrow::duration(arrow::TimeUnit::MICRO);
    case Family::kText:
      return arrow::utf8();
    case Family::kJson:
      return JsonType();
    case Family::kBytes:
      return arrow::binary();
    case Family::kNull:
      break;
  }
  return arrow::null();
}

std::shared_ptr<arrow::DataType> ColumnType::StoredAs() const {
  const auto unit = static_cast<arrow::TimeUnit::type>(std::min(size() + 2, 8) / 3);
  if (family == Family::kDateTime) return arrow::timestamp(unit, in_utc ? "UTC" : "");
  if (family == Family::kTime) return arrow::duration(unit);
  return name == "binary" ? arrow::fixed_size_binary(size()) : ReadAs();
}

}  // namespace bowshot::mysql

#include "connector/adbc/duckdb/types.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/adbc/nested.h"
#include "core/strings.h"
#include "core/text/cursor.h"
#include "core/types.h"

namespace bowshot::adbc::duckdb {
namespace {

using arrow::TimeUnit;
using arrow::Type;

constexpr int kDeepest = 64;
constexpr int kMostDigits = 38;

// Where several names hold one Arrow type, the first is the one that is created.
const std::vector<ParsedType>& FlatTypes() {
  static const std::vector<ParsedType> types = {
      {arrow::boolean(), "BOOLEAN"},
      {arrow::int8(), "TINYINT"},
      {arrow::int16(), "SMALLINT"},
      {arrow::int32(), "INTEGER"},
      {arrow::int64(), "BIGINT"},
      {arrow::uint8(), "UTINYINT"},
      {arrow::uint16(), "USMALLINT"},
      {arrow::uint32(), "UINTEGER"},
      {arrow::uint64(), "UBIGINT"},
      {arrow::decimal256(39, 0), "HUGEINT"},
      {arrow::decimal256(39, 0), "UHUGEINT"},
      {arrow::float32(), "FLOAT"},
      {arrow::float64(), "DOUBLE"},
      {arrow::date32(), "DATE"},
      {arrow::time64(TimeUnit::MICRO), "TIME"},
      {arrow::time64(TimeUnit::NANO), "TIME_NS"},
      {arrow::timestamp(TimeUnit::SECOND), "TIMESTAMP_S"},
      {arrow::timestamp(TimeUnit::MILLI), "TIMESTAMP_MS"},
      {arrow::timestamp(TimeUnit::MICRO), "TIMESTAMP"},
      {arrow::timestamp(TimeUnit::NANO), "TIMESTAMP_NS"},
      {arrow::timestamp(TimeUnit::MICRO, "UTC"), "TIMESTAMP WITH TIME ZONE"},
      {arrow::month_day_nano_interval(), "INTERVAL"},
      {arrow::binary(), "BLOB"},
      {UuidType(), "UUID"},
      {JsonType(), "JSON"},
      {JsonType(), "VARIANT"},
      {arrow::utf8(), "VARCHAR"},
      {arrow::utf8(), "BIT"},
      {arrow::utf8(), "BIGNUM"},
      {arrow::utf8(), "TIME WITH TIME ZONE"},
      {arrow::utf8(), "GEOMETRY"},
  };
  return types;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : in_(text) {}

  std::optional<ParsedType> Whole() {
    auto type = TakeType(0);
    return in_.done() ? type : std::nullopt;
  }

 private:
  std::optional<ParsedType> TakeType(int depth) {
    auto type = depth < kDeepest ? TakeBase(depth) : std::nullopt;
    while (type && in_.Take('[')) {
      const std::string_view size = in_.TakeWhile(text::IsDigit);
      if (!in_.Take(']') || ++depth == kDeepest) return std::nullopt;
      type = {arrow::list(type->holds), type->name + "[" + std::string(size) + "]"};
    }
    return type;
  }

  std::optional<ParsedType> TakeBase(int depth) {
    if (in_.Take("DECIMAL(")) return TakeDecimal();
    if (in_.Take("ENUM(")) return TakeEnum();
    if (in_.Take("MAP(")) return TakeMap(depth);
    if (in_.Take("STRUCT(")) return TakeMembers("STRUCT", depth);
    if (in_.Take("UNION(")) {
      const auto members = TakeMembers("UNION", depth);
      return members ? std::optional<ParsedType>({JsonType(), members->name}) : std::nullopt;
    }
    const std::string_view name =
        in_.TakeWhile([](char c) { return (c >= 'A' && c <= 'Z') || c == '_' || c == ' '; });
    const auto flat = std::ranges::find(FlatTypes(), name, &ParsedType::name);
    return flat != FlatTypes().end() ? std::optional(*flat) : std::nullopt;
  }

  std::optional<ParsedType> TakeDecimal() {
    int64_t precision = 0;
    int64_t scale = 0;
    if (!in_.TakeNumber(1, 2, precision) || !in_.Take(',') || !in_.TakeNumber(1, 2, scale) ||
        !in_.Take(')') || precision < 1 || precision > kMostDigits) {
      return std::nullopt;
    }
    const TypePtr type = arrow::decimal128(static_cast<int>(precision), static_cast<int>(scale));
    return ParsedType{type, TypeName(*type)};
  }

  std::optional<ParsedType> TakeEnum() {
    std::vector<std::string> members;
    do {
      const auto member = TakeQuoted('\'');
      if (!member) return std::nullopt;
      members.push_back(Quote(*member, '\''));
    } while (in_.Take(", "));
    if (!in_.Take(')')) return std::nullopt;
    return ParsedType{arrow::utf8(), "ENUM(" + Join(members, ", ") + ")"};
  }

  std::optional<ParsedType> TakeMap(int depth) {
    const auto key = TakeType(depth + 1);
    const auto item = key && in_.Take(", ") ? TakeType(depth + 1) : std::nullopt;
    if (!item || !in_.Take(')')) return std::nullopt;
    return ParsedType{arrow::map(key->holds, item->holds),
                      "MAP(" + key->name + ", " + item->name + ")"};
  }

  std::optional<ParsedType> TakeMembers(const std::string& kind, int depth) {
    arrow::FieldVector fields;
    std::vector<std::string> members;
    do {
      const std::optional<std::string> name =
          in_.rest().starts_with('"')
              ? TakeQuoted('"')
              : std::string(in_.TakeWhile([](char c) { return c != ' ' && c != ',' && c != ')'; }));
      const auto type = name && in_.Take(' ') ? TakeType(depth + 1) : std::nullopt;
      if (!type) return std::nullopt;
      fields.push_back(arrow::field(*name, type->holds));
      members.push_back(Quote(*name) + " " + type->name);
    } while (in_.Take(", "));
    if (!in_.Take(')')) return std::nullopt;
    return ParsedType{arrow::struct_(fields), kind + "(" + Join(members, ", ") + ")"};
  }

  std::optional<std::string> TakeQuoted(char quote) {
    if (!in_.Take(quote)) return std::nullopt;
    std::string text;
    while (true) {
      text += in_.TakeWhile([&](char c) { return c != quote; });
      if (!in_.Take(quote)) return std::nullopt;
      if (!in_.Take(quote)) return text;
      text += quote;
    }
  }

  text::Cursor in_;
};

TypePtr StorableLeaf(const TypePtr& type) {
  if (arrow::is_decimal(type->id())) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    const int scale = std::max(decimal.scale(), 0);
    const int precision = std::max(decimal.precision() - decimal.scale(), 0) + scale;
    return precision <= kMostDigits ? arrow::decimal128(precision, scale) : arrow::utf8();
  }
  switch (type->id()) {
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
      if (!timestamp.timezone().empty()) return arrow::timestamp(TimeUnit::MICRO, "UTC");
      return arrow::timestamp(std::max(timestamp.unit(), TimeUnit::MICRO));
    }
    case Type::TIME32:
    case Type::TIME64:
      return arrow::time64(TimeUnit::MICRO);
    case Type::DURATION:
      return arrow::month_day_nano_interval();
    case Type::FIXED_SIZE_BINARY:
      return arrow::binary();
    default:
      const auto holds = [&](const ParsedType& flat) { return flat.holds->Equals(*type); };
      return std::ranges::any_of(FlatTypes(), holds) ? type : arrow::utf8();
  }
}

}  // namespace

ParsedType ParseTypeName(std::string_view text) {
  return Parser(text).Whole().value_or(ParsedType{arrow::utf8(), ""});
}

TypePtr Storable(const TypePtr& type) { return MapLeaves(type, StorableLeaf); }

TypePtr Transported(const TypePtr& type) {
  return MapLeaves(type, [](const TypePtr& leaf) {
    return leaf->id() == Type::DECIMAL256 ? arrow::utf8() : leaf;
  });
}

std::string TypeName(const arrow::DataType& type) {
  std::vector<std::string> parts;
  switch (type.id()) {
    case Type::LIST:
      return TypeName(*type.field(0)->type()) + "[]";
    case Type::MAP:
      for (const auto& field : type.field(0)->type()->fields())
        parts.push_back(TypeName(*field->type()));
      return "MAP(" + Join(parts, ", ") + ")";
    case Type::STRUCT:
      for (const auto& field : type.fields()) {
        parts.push_back(Quote(field->name()) + " " + TypeName(*field->type()));
      }
      return "STRUCT(" + Join(parts, ", ") + ")";
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return "DECIMAL(" + std::to_string(decimal.precision()) + "," +
             std::to_string(decimal.scale()) + ")";
    }
    default:
      const auto flat = std::ranges::find_if(
          FlatTypes(), [&](const ParsedType& each) { return each.holds->Equals(type); });
      return flat != FlatTypes().end() ? flat->name : "VARCHAR";
  }
}

}  // namespace bowshot::adbc::duckdb

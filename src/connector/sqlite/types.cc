#include "connector/sqlite/types.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/strings.h"
#include "core/types.h"

namespace bowshot::sqlite {
namespace {

using FieldPtr = std::shared_ptr<arrow::Field>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// "DECIMAL(10, 2)" has the base "decimal" and the arguments 10 and 2.
struct Declared {
  explicit Declared(std::string_view text) {
    const size_t open = text.find('(');
    base = Lower(Trim(text.substr(0, open)));
    if (open == std::string_view::npos) return;
    well_formed = text.ends_with(')');
    if (!well_formed) return;
    for (const std::string& part : SplitList(text.substr(open + 1, text.size() - open - 2))) {
      const auto number = ParseInteger(part);
      well_formed = well_formed && number && *number > -1'000'000 && *number < 1'000'000;
      if (well_formed) arguments.push_back(static_cast<int>(*number));
    }
    well_formed = well_formed && !arguments.empty() && arguments.size() <= 2;
  }

  bool IsAnyOf(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, base) != names.end();
  }

  std::string base;
  std::vector<int> arguments;
  bool well_formed = true;
};

// The rules of "Determination of column affinity", in their order.
Affinity AffinityOf(std::string_view declared) {
  const std::string name = Lower(declared);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (has("int")) return Affinity::kInteger;
  if (has("char") || has("clob") || has("text")) return Affinity::kText;
  if (has("blob") || name.empty()) return Affinity::kNone;
  return has("real") || has("floa") || has("doub") ? Affinity::kReal : Affinity::kNumeric;
}

TypePtr TemporalType(const Declared& type) {
  const bool nanos = !type.arguments.empty() && type.arguments[0] > 6;
  const auto unit = nanos ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  if (type.base == "date") return arrow::date32();
  if (type.base == "time") return arrow::time64(unit);
  if (type.IsAnyOf({"datetime", "timestamp", "timestamp without time zone"})) {
    return arrow::timestamp(unit);
  }
  if (type.IsAnyOf({"timestamptz", "timestamp with time zone"}))
    return arrow::timestamp(unit, "UTC");
  return nullptr;
}

// A double has 15 digits and an integer 18. More are safe only from a column of text affinity.
std::string DecimalName(int precision, int scale) {
  const bool as_number = scale >= 0 && scale <= precision && precision <= (scale == 0 ? 18 : 15);
  return (as_number ? "DECIMAL(" : "DECIMAL_TEXT(") + std::to_string(precision) + "," +
         std::to_string(scale) + ")";
}

std::string DeclaredTypeFor(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  const auto nanos = [](arrow::TimeUnit::type unit) {
    return unit == arrow::TimeUnit::NANO ? "(9)" : "";
  };
  if (id == arrow::Type::BOOL) return "BOOLEAN";
  if (id == arrow::Type::UINT64) return DecimalName(20, 0);
  if (arrow::is_integer(id)) return "INTEGER";
  if (arrow::is_floating(id)) return "REAL";
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return DecimalName(decimal.precision(), decimal.scale());
  }
  if (id == arrow::Type::BINARY || id == arrow::Type::FIXED_SIZE_BINARY) return "BLOB";
  if (id == arrow::Type::DATE32) return "DATE";
  if (arrow::is_time(id))
    return std::string("TIME") + nanos(static_cast<const arrow::TimeType&>(type).unit());
  if (id == arrow::Type::TIMESTAMP) {
    const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
    return std::string(timestamp.timezone().empty() ? "TIMESTAMP" : "TIMESTAMPTZ") +
           nanos(timestamp.unit());
  }
  if (IsUuid(type)) return "UUID";
  // A column declared JSON would turn the document 1.50 into the number 1.5.
  return IsJson(type) || arrow::is_nested(id) ? "JSON_TEXT" : "TEXT";
}

bool IsNumber(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
}

}  // namespace

Affinity AffinityOf(const arrow::Field& field) {
  return AffinityOf(Label(field, kSourceTypeKey).value_or(""));
}

bool IsNative(const arrow::Field& field) { return Label(field, kNativeKey).has_value(); }

TypePtr SuggestedType(std::string_view declared) {
  const Declared type(declared);
  if (TypePtr temporal = TemporalType(type)) return temporal;
  if (type.IsAnyOf({"bool", "boolean"})) return arrow::boolean();
  if (type.IsAnyOf({"json", "json_text"})) return JsonType();
  if (type.base == "uuid") return UuidType();
  if (type.IsAnyOf({"decimal", "numeric", "decimal_text"})) {
    if (!type.well_formed || type.arguments.empty() || type.arguments[0] < 1) return nullptr;
    const int scale = type.arguments.size() > 1 ? type.arguments[1] : 0;
    return std::abs(scale) <= 76 ? DecimalType(type.arguments[0], scale) : nullptr;
  }
  switch (AffinityOf(declared)) {
    case Affinity::kInteger:
      return arrow::int64();
    case Affinity::kText:
      return arrow::utf8();
    case Affinity::kReal:
      return arrow::float64();
    case Affinity::kNone:
      return declared.empty() ? nullptr : arrow::binary();
    default:
      return nullptr;
  }
}

FieldPtr DeclaredField(const std::string& name, std::string_view declared, bool nullable) {
  const TypePtr type = SuggestedType(declared);
  const FieldPtr field = arrow::field(name, type != nullptr ? type : arrow::utf8(), nullable);
  return WithLabel(WithLabel(field, kDialectKey, kDialect), kSourceTypeKey, declared);
}

std::string TypeName(std::string_view declared) {
  // Any other word might be a keyword. SQLite reads a quoted type as the text inside.
  const Declared type(declared);
  const bool known =
      type.base.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
      (SuggestedType(declared) != nullptr || type.IsAnyOf({"numeric", "decimal"}));
  const bool plain = known && type.well_formed && declared.find('"') == std::string_view::npos;
  return declared.empty() || plain ? std::string(declared) : Quote(declared);
}

arrow::Result<sql::Column> NewColumn(const FieldPtr& field, bool /*key*/) {
  if (IsNative(*field)) {
    return sql::Column{.field = field,
                       .type_name = TypeName(Label(*field, kSourceTypeKey).value_or(""))};
  }
  const std::string declared = DeclaredTypeFor(*field->type());
  return sql::Column{.field = DeclaredField(field->name(), declared, field->nullable()),
                     .type_name = declared};
}

FieldPtr Adapt(const FieldPtr& offered, const sql::Column& existing) {
  if (IsNative(*offered)) return offered;
  const TypePtr type = PlainType(offered->type());
  const TypePtr held = SuggestedType(Label(*existing.field, kSourceTypeKey).value_or(""));
  const Affinity affinity = AffinityOf(*existing.field);
  // Whatever its declared size, such a column keeps any integer or double as it is.
  const bool takes_numbers = affinity != Affinity::kText && affinity != Affinity::kReal;
  if (held != nullptr && !(takes_numbers && IsNumber(*held) && IsNumber(*type))) return nullptr;
  return existing.field->WithType(SuggestedType(DeclaredTypeFor(*type)));
}

}  // namespace bowshot::sqlite

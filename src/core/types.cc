#include "core/types.h"

#include <algorithm>
#include <map>

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

bool IsExtension(const arrow::DataType& type, std::string_view name) {
  return type.id() == arrow::Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == name;
}

std::shared_ptr<arrow::Field> PlainField(const std::shared_ptr<arrow::Field>& field) {
  return field->WithType(PlainType(field->type()));
}

// Sling's names, and the SQL names that people reach for.
const std::map<std::string, TypePtr, std::less<>>& NamedTypes() {
  constexpr auto kMicro = arrow::TimeUnit::MICRO;
  static const std::map<std::string, TypePtr, std::less<>> types = {
      {"bool", arrow::boolean()},
      {"boolean", arrow::boolean()},
      {"tinyint", arrow::int8()},
      {"smallint", arrow::int16()},
      {"int", arrow::int32()},
      {"integer", arrow::int32()},
      {"bigint", arrow::int64()},
      {"real", arrow::float32()},
      {"float", arrow::float64()},
      {"double", arrow::float64()},
      {"text", arrow::utf8()},
      {"string", arrow::utf8()},
      {"varchar", arrow::utf8()},
      {"binary", arrow::binary()},
      {"date", arrow::date32()},
      {"time", arrow::time64(kMicro)},
      {"datetime", arrow::timestamp(kMicro)},
      {"timestamp", arrow::timestamp(kMicro)},
      {"timestamptz", arrow::timestamp(kMicro, "UTC")},
      {"timestampz", arrow::timestamp(kMicro, "UTC")},
      {"interval", arrow::month_day_nano_interval()},
      {"json", JsonType()},
      {"uuid", UuidType()},
  };
  return types;
}

// Returns null unless `base(arguments)` is a type.
TypePtr SizedType(std::string_view base, const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.size() > 2) return nullptr;
  const int64_t size = ParseInteger(arguments[0]).value_or(-1);
  const int64_t scale = arguments.size() == 2 ? ParseInteger(arguments[1]).value_or(-1) : 0;
  if (base == "decimal" || base == "numeric") {
    const bool valid = size >= 1 && size <= 76 && scale >= 0 && scale <= size;
    return valid ? DecimalType(static_cast<int>(size), static_cast<int>(scale)) : nullptr;
  }
  if (arguments.size() != 1 || size < 0) return nullptr;
  if (base == "string" || base == "varchar") return arrow::utf8();
  const auto named = NamedTypes().find(base);
  if (named == NamedTypes().end() || named->second->id() != arrow::Type::TIMESTAMP || size > 9) {
    return nullptr;
  }
  return arrow::timestamp(static_cast<arrow::TimeUnit::type>((size + 2) / 3),
                          static_cast<const arrow::TimestampType&>(*named->second).timezone());
}

}  // namespace

std::optional<std::string> Label(const arrow::Field& field, std::string_view key) {
  const int index = field.metadata() ? field.metadata()->FindKey(key) : -1;
  if (index < 0) return std::nullopt;
  return field.metadata()->value(index);
}

std::shared_ptr<arrow::Field> WithLabel(const std::shared_ptr<arrow::Field>& field,
                                        std::string_view key, std::string_view value) {
  return field->WithMergedMetadata(
      arrow::key_value_metadata({std::string(key)}, {std::string(value)}));
}

const TypePtr& JsonType() {
  static const TypePtr type = arrow::extension::json();
  return type;
}

const TypePtr& UuidType() {
  static const TypePtr type = arrow::extension::uuid();
  return type;
}

bool IsJson(const arrow::DataType& type) { return IsExtension(type, "arrow.json"); }
bool IsUuid(const arrow::DataType& type) { return IsExtension(type, "arrow.uuid"); }

bool IsText(const arrow::DataType& type) {
  return arrow::is_string(type.id()) || type.id() == arrow::Type::STRING_VIEW;
}

TypePtr DecimalType(int precision, int scale) {
  if (precision > arrow::Decimal256Type::kMaxPrecision) return nullptr;
  precision = std::max(precision, 1);
  return precision > arrow::Decimal128Type::kMaxPrecision ? arrow::decimal256(precision, scale)
                                                          : arrow::decimal128(precision, scale);
}

TypePtr PlainType(const TypePtr& type) {
  switch (type->id()) {
    case arrow::Type::DICTIONARY:
      return PlainType(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case arrow::Type::RUN_END_ENCODED:
      return PlainType(static_cast<const arrow::RunEndEncodedType&>(*type).value_type());
    case arrow::Type::EXTENSION:
      if (IsJson(*type)) return JsonType();
      if (IsUuid(*type)) return type;
      if (IsExtension(*type, "arrow.bool8")) return arrow::boolean();
      return PlainType(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW:
      return arrow::utf8();
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
      return arrow::binary();
    case arrow::Type::HALF_FLOAT:
      return arrow::float32();
    case arrow::Type::DATE64:
      return arrow::date32();
    case arrow::Type::DECIMAL32:
    case arrow::Type::DECIMAL64: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
      return arrow::decimal128(decimal.precision(), decimal.scale());
    }
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::LIST_VIEW:
    case arrow::Type::LARGE_LIST_VIEW:
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::list(PlainField(type->field(0)));
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(
          PlainField(type->field(0)), static_cast<const arrow::MapType&>(*type).keys_sorted());
    case arrow::Type::STRUCT: {
      arrow::FieldVector fields = type->fields();
      for (auto& field : fields) field = PlainField(field);
      return arrow::struct_(fields);
    }
    default:
      return type;
  }
}

arrow::Result<TypePtr> ParseType(std::string_view name) {
  const std::string lower = Lower(Trim(name));
  if (const auto named = NamedTypes().find(lower); named != NamedTypes().end()) {
    return named->second;
  }
  if (const size_t open = lower.find('('); open != std::string::npos && lower.ends_with(')')) {
    const std::string_view text = lower;
    const auto arguments = SplitList(text.substr(open + 1, text.size() - open - 2));
    if (auto type = SizedType(Trim(text.substr(0, open)), arguments)) return type;
  }
  return UsageError("--columns: " + Quote(name) +
                    " is not a type. The types are bool, tinyint, smallint, integer, bigint, real, "
                    "double, decimal(P,S) up to 76 digits, text, binary, date, time, timestamp, "
                    "timestamptz, interval, json and uuid");
}

std::optional<int> FindColumn(const arrow::FieldVector& fields, std::string_view name) {
  std::optional<int> similar;
  int similar_count = 0;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (fields[i]->name() == name) return i;
    if (EqualIgnoringCase(fields[i]->name(), name)) {
      similar = i;
      ++similar_count;
    }
  }
  return similar_count == 1 ? similar : std::nullopt;
}

arrow::Result<int> RequireColumn(const arrow::FieldVector& fields, std::string_view name,
                                 std::string_view flag) {
  if (const auto index = FindColumn(fields, name)) return *index;
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.push_back(field->name());
  std::string message = std::string(flag) + ": there is no column " + Quote(name);
  if (const auto nearest = Nearest(name, names)) {
    message += ". Did you mean " + Quote(*nearest) + "?";
  } else if (!names.empty() && names.size() <= 20) {
    message += " among " + Join(names, ", ");
  }
  return UnknownColumn(message);
}

}  // namespace bowshot

#include "connector/sqlite/encode.h"

#include <cmath>
#include <cstring>
#include <string>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "connector/sqlite/types.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/convert.h"
#include "core/text/parse.h"
#include "core/types.h"

namespace bowshot::sqlite {
namespace {

template <typename ArrayType, typename Convert>
void Each(const arrow::Array& array, std::vector<Value>& out, Convert convert) {
  const auto& typed = static_cast<const ArrayType&>(array);
  const bool has_nulls = array.null_count() > 0;
  for (int64_t row = 0; row < std::ssize(out); ++row) {
    out[row] = has_nulls && array.IsNull(row) ? Value{} : convert(typed.GetView(row));
  }
}

Value FromDouble(double number) {
  return std::isnan(number) ? Value::Bytes(Kind::kText, kNotANumber) : Value::Real(number);
}

Value FromNative(std::string_view bytes) {
  const auto kind = static_cast<Kind>(bytes.front());
  if (kind == Kind::kText || kind == Kind::kBlob) return Value::Bytes(kind, bytes.substr(1));
  Value value{.kind = kind};
  std::memcpy(&value.integer, bytes.data() + 1, sizeof value.integer);
  return value;
}

// Both operands of the division are exact, so its result is the double nearest to the decimal.
bool EncodeShortDecimals(const arrow::Array& array, std::vector<Value>& out) {
  if (array.type_id() != arrow::Type::DECIMAL128) return false;
  const auto& type = static_cast<const arrow::DecimalType&>(*array.type());
  if (type.precision() > 15 || type.scale() < 1 || type.scale() > 15) return false;
  const auto power =
      static_cast<double>(arrow::Decimal128::GetScaleMultiplier(type.scale()).low_bits());
  Each<arrow::FixedSizeBinaryArray>(array, out, [&](std::string_view bytes) {
    const arrow::Decimal128 unscaled(reinterpret_cast<const uint8_t*>(bytes.data()));
    return Value::Real(static_cast<double>(static_cast<int64_t>(unscaled.low_bits())) / power);
  });
  return true;
}

arrow::Status Inexact(const arrow::Field& field, const Value& value) {
  return Refusal(field.name(), value.view(),
                 "would change in a column of type " + Label(field, kSourceTypeKey).value_or(""),
                 "Declare the column TEXT, or replace the table with --schema-changes recreate.");
}

arrow::Status TextsToNumbers(const arrow::Field& field, std::vector<Value>& values) {
  for (Value& value : values) {
    if (value.kind == Kind::kNull) continue;
    if (const auto integer = text::ParseInt64(value.view())) {
      value = Value::Integer(*integer);
    } else if (const auto real = text::ParseFloat<double>(value.view())) {
      value = Value::Real(*real);
    } else {
      return Inexact(field, value);
    }
  }
  return arrow::Status::OK();
}

// A column of numeric affinity makes a number of any text that looks like one.
arrow::Status RefuseNumerals(const arrow::Field& field, const std::vector<Value>& values) {
  for (const Value& value : values) {
    if (value.kind == Kind::kNull || !text::Numeral::Scan(Trim(value.view()))) continue;
    const auto integer = text::ParseInt64(value.view());
    if (!integer || std::to_string(*integer) != value.view()) return Inexact(field, value);
  }
  return arrow::Status::OK();
}

arrow::Status EncodeAsText(const arrow::Array& array, const arrow::Field& field, Encoded& out) {
  const arrow::Type::type id = array.type_id();
  const Affinity affinity = AffinityOf(field);
  const bool is_number = arrow::is_numeric(id) || arrow::is_decimal(id);
  if (is_number && affinity != Affinity::kText && EncodeShortDecimals(array, out.values)) {
    return arrow::Status::OK();
  }
  if (id != arrow::Type::STRING) {
    ARROW_ASSIGN_OR_RAISE(out.texts, FormatValues(array));
  }
  Each<arrow::StringArray>(id == arrow::Type::STRING ? array : *out.texts, out.values,
                           [](std::string_view text) { return Value::Bytes(Kind::kText, text); });
  if (affinity == Affinity::kText) return arrow::Status::OK();
  if (is_number) return TextsToNumbers(field, out.values);
  const bool any_text = id == arrow::Type::STRING || IsJson(*array.type());
  return any_text && affinity != Affinity::kNone ? RefuseNumerals(field, out.values)
                                                 : arrow::Status::OK();
}

}  // namespace

arrow::Status Encode(const arrow::Array& array, const arrow::Field& field, Encoded& out) {
  out.values.resize(array.length());
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      Each<arrow::BooleanArray>(array, out.values,
                                [](bool truth) { return Value::Integer(truth); });
      break;
    case arrow::Type::INT64:
      Each<arrow::Int64Array>(array, out.values,
                              [](int64_t number) { return Value::Integer(number); });
      break;
    case arrow::Type::DOUBLE:
      Each<arrow::DoubleArray>(array, out.values, [](double number) { return FromDouble(number); });
      break;
    case arrow::Type::BINARY:
      Each<arrow::BinaryArray>(
          array, out.values, [native = IsNative(field)](std::string_view bytes) {
            return native ? FromNative(bytes) : Value::Bytes(Kind::kBlob, bytes);
          });
      break;
    default:
      return EncodeAsText(array, field, out);
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::sqlite

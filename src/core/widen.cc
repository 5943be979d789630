// Widen() of types.h.

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "core/types.h"

namespace bowshot {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

struct Digits {
  int whole;
  int fraction;
};

Digits DigitsOf(const arrow::DataType& type) {
  if (arrow::is_integer(type.id())) return {*arrow::MaxDecimalDigitsForInteger(type.id()), 0};
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return {decimal.precision() - decimal.scale(), decimal.scale()};
}

TypePtr WidenDecimals(const arrow::DataType& a, const arrow::DataType& b) {
  const Digits x = DigitsOf(a);
  const Digits y = DigitsOf(b);
  const int scale = std::max(x.fraction, y.fraction);
  return DecimalType(std::max(x.whole, y.whole) + scale, scale);
}

TypePtr WidenIntegers(const TypePtr& a, const TypePtr& b) {
  const bool a_signed = arrow::is_signed_integer(a->id());
  const bool b_signed = arrow::is_signed_integer(b->id());
  if (a_signed == b_signed) return a->bit_width() >= b->bit_width() ? a : b;
  switch (std::max(a->bit_width() * (a_signed ? 1 : 2), b->bit_width() * (b_signed ? 1 : 2))) {
    case 16:
      return arrow::int16();
    case 32:
      return arrow::int32();
    case 64:
      return arrow::int64();
    default:
      return WidenDecimals(*a, *b);
  }
}

TypePtr WidenToFloat(const TypePtr& floating, const TypePtr& other) {
  if (arrow::is_floating(other->id())) return arrow::float64();
  if (!arrow::is_integer(other->id()) || other->bit_width() > 32) return nullptr;
  return other->bit_width() <= 16 ? floating : arrow::float64();
}

template <typename Type>
TypePtr Finer(const TypePtr& a, const TypePtr& b) {
  return static_cast<const Type&>(*a).unit() >= static_cast<const Type&>(*b).unit() ? a : b;
}

TypePtr WidenTimestamps(const arrow::TimestampType& a, const arrow::TimestampType& b) {
  if (a.timezone().empty() != b.timezone().empty()) return nullptr;
  return arrow::timestamp(std::max(a.unit(), b.unit()),
                          a.timezone() == b.timezone() ? a.timezone() : "UTC");
}

std::shared_ptr<arrow::Field> WidenFields(const std::shared_ptr<arrow::Field>& a,
                                          const arrow::Field& b) {
  const TypePtr type = Widen(a->type(), b.type());
  return type ? a->WithType(type)->WithNullable(a->nullable() || b.nullable()) : nullptr;
}

TypePtr WidenStructs(const arrow::StructType& a, const arrow::StructType& b) {
  arrow::FieldVector fields;
  for (const auto& field : a.fields()) {
    const auto other = b.GetFieldByName(field->name());
    fields.push_back(other ? WidenFields(field, *other) : field->WithNullable(true));
    if (!fields.back()) return nullptr;
  }
  for (const auto& field : b.fields()) {
    if (!a.GetFieldByName(field->name())) fields.push_back(field->WithNullable(true));
  }
  return arrow::struct_(fields);
}

TypePtr WidenMaps(const arrow::MapType& a, const arrow::MapType& b) {
  const auto key = WidenFields(a.key_field(), *b.key_field());
  const auto item = WidenFields(a.item_field(), *b.item_field());
  return key && item ? std::make_shared<arrow::MapType>(key, item) : nullptr;
}

// Knows each pair of different plain types in one order at least.
TypePtr WidenInOrder(const TypePtr& a, const TypePtr& b) {
  using arrow::Type;
  const Type::type x = a->id();
  const Type::type y = b->id();
  if (y == Type::NA) return a;
  if (arrow::is_integer(x) && arrow::is_integer(y)) return WidenIntegers(a, b);
  if (arrow::is_decimal(x) && (arrow::is_decimal(y) || arrow::is_integer(y))) {
    return WidenDecimals(*a, *b);
  }
  if (arrow::is_floating(x)) return WidenToFloat(a, b);
  if (x == Type::STRING && IsJson(*b)) return a;
  if ((x == Type::BINARY || x == Type::FIXED_SIZE_BINARY) && y == Type::FIXED_SIZE_BINARY) {
    return arrow::binary();
  }
  if (arrow::is_time(x) && arrow::is_time(y)) return Finer<arrow::TimeType>(a, b);
  if (x == Type::TIMESTAMP && y == Type::DATE32) {
    return static_cast<const arrow::TimestampType&>(*a).timezone().empty() ? a : nullptr;
  }
  if (x != y) return nullptr;
  switch (x) {
    case Type::DURATION:
      return Finer<arrow::DurationType>(a, b);
    case Type::TIMESTAMP:
      return WidenTimestamps(static_cast<const arrow::TimestampType&>(*a),
                             static_cast<const arrow::TimestampType&>(*b));
    case Type::LIST: {
      const auto item = WidenFields(a->field(0), *b->field(0));
      return item ? arrow::list(item) : nullptr;
    }
    case Type::MAP:
      return WidenMaps(static_cast<const arrow::MapType&>(*a),
                       static_cast<const arrow::MapType&>(*b));
    case Type::STRUCT:
      return WidenStructs(static_cast<const arrow::StructType&>(*a),
                          static_cast<const arrow::StructType&>(*b));
    default:
      return nullptr;
  }
}

}  // namespace

TypePtr Widen(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(*b)) return a;
  TypePtr plain_a = PlainType(a);
  const TypePtr plain_b = PlainType(b);
  if (plain_a->Equals(*plain_b)) return plain_a;
  if (TypePtr wide = WidenInOrder(plain_a, plain_b)) return wide;
  // Nested types are tried in one order only, or the time would double with each level.
  const bool tried = plain_a->id() == plain_b->id();
  return tried ? nullptr : WidenInOrder(plain_b, plain_a);
}

}  // namespace bowshot

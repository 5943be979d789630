#include "connector/postgres/codec/type.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/type.h>

#include "core/types.h"

namespace bowshot::postgres {
namespace {

using Kind = Type::Kind;

// Types below this have the same OID in every database.
constexpr uint32_t kFirstUnstableOid = 10'000;

constexpr std::pair<uint32_t, Kind> kKinds[] = {
    {16, Kind::kBool},        {17, Kind::kBytes},         {19, Kind::kText},
    {20, Kind::kInt64},       {21, Kind::kInt16},         {23, Kind::kInt32},
    {kTextOid, Kind::kText},  {26, Kind::kOid},           {114, Kind::kJson},
    {700, Kind::kFloat32},    {701, Kind::kFloat64},      {1042, Kind::kText},
    {1043, Kind::kText},      {1082, Kind::kDate},        {1083, Kind::kTime},
    {1114, Kind::kTimestamp}, {1184, Kind::kTimestampTz}, {1186, Kind::kInterval},
    {1700, Kind::kNumeric},   {2950, Kind::kUuid},        {3802, Kind::kJsonb},
};

}  // namespace

Kind KindOf(uint32_t oid) {
  const auto* found = std::ranges::find(kKinds, oid, &std::pair<uint32_t, Kind>::first);
  return found == std::end(kKinds) ? Kind::kOther : found->second;
}

bool IsPortable(const Type& type) {
  // regclass and its kin are sent as the OID of what they name.
  return type.binary && type.oid < kFirstUnstableOid && type.kind != Kind::kComposite &&
         !type.bare_name.starts_with("reg") &&
         (type.kind != Kind::kArray || IsPortable(type.element()));
}

NumericBounds BoundsOf(int32_t modifier) {
  // Above an offset of 4 lie 16 bits of precision and, lowest, 11 signed bits of scale.
  const int32_t bits = modifier - 4;
  return {.precision = bits >> 16, .scale = ((bits & 0x7ff) ^ 0x400) - 0x400};
}

std::shared_ptr<arrow::DataType> DeclaredDecimal(const Type& numeric) {
  if (numeric.modifier < 0) return nullptr;
  const auto [precision, scale] = BoundsOf(numeric.modifier);
  if (scale < 0) return DecimalType(precision - scale, 0);
  return DecimalType(std::max(precision, scale), scale);
}

bool HasOpenNumeric(const Type& type) {
  if (type.kind == Kind::kNumeric) return DeclaredDecimal(type) == nullptr;
  return std::ranges::any_of(type.members, HasOpenNumeric, &Type::Member::type);
}

std::shared_ptr<arrow::DataType> ArrowType(const Type& type,
                                           const std::shared_ptr<arrow::DataType>& open_numeric) {
  switch (type.kind) {
    case Kind::kBool:
      return arrow::boolean();
    case Kind::kInt16:
      return arrow::int16();
    case Kind::kInt32:
      return arrow::int32();
    case Kind::kInt64:
      return arrow::int64();
    case Kind::kOid:
      return arrow::uint32();
    case Kind::kFloat32:
      return arrow::float32();
    case Kind::kFloat64:
      return arrow::float64();
    case Kind::kNumeric:
      return HasOpenNumeric(type) ? open_numeric : DeclaredDecimal(type);
    case Kind::kJson:
    case Kind::kJsonb:
      return JsonType();
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kUuid:
      return UuidType();
    case Kind::kDate:
      return arrow::date32();
    case Kind::kTime:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case Kind::kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case Kind::kTimestampTz:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case Kind::kInterval:
      return arrow::month_day_nano_interval();
    case Kind::kArray:
      return arrow::list(ArrowType(type.element(), open_numeric));
    case Kind::kComposite: {
      arrow::FieldVector fields;
      for (const auto& member : type.members) {
        fields.push_back(arrow::field(member.name, ArrowType(member.type, open_numeric)));
      }
      return arrow::struct_(fields);
    }
    case Kind::kText:
    case Kind::kOther:
      break;
  }
  return arrow::utf8();
}

}  // namespace bowshot::postgres

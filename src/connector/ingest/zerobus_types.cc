#include "connector/ingest/zerobus_types.h"

#include <arrow/type.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::ingest {
namespace {

using arrow::Type;
using TypePtr = std::shared_ptr<arrow::DataType>;

arrow::Result<TypePtr> ZerobusType(const TypePtr& type);

arrow::Result<TypePtr> NestedType(const arrow::DataType& type) {
  const bool map = type.id() == Type::MAP;
  arrow::FieldVector children;
  for (const auto& child : map ? type.field(0)->type()->fields() : type.fields()) {
    ARROW_ASSIGN_OR_RAISE(auto child_type, ZerobusType(child->type()));
    children.push_back(arrow::field(child->name(), std::move(child_type), child->nullable()));
  }
  if (type.id() == Type::STRUCT) return arrow::struct_(children);
  if (!map) return arrow::list(children[0]->WithName("item"));
  const auto entry =
      arrow::struct_({children[0]->WithName("keys"), children[1]->WithName("values")});
  return arrow::MapType::Make(arrow::field("entries", entry, /*nullable=*/false));
}

// `type` is plain.
arrow::Result<TypePtr> ZerobusType(const TypePtr& type) {
  switch (type->id()) {
    case Type::BOOL:
    case Type::INT8:
    case Type::INT16:
    case Type::INT32:
    case Type::INT64:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::DATE32:
      return type;
    case Type::UINT8:
      return arrow::int16();
    case Type::UINT16:
      return arrow::int32();
    case Type::UINT32:
    case Type::UINT64:
      return arrow::int64();
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      return arrow::large_binary();
    case Type::TIMESTAMP: {
      const bool zoned = !static_cast<const arrow::TimestampType&>(*type).timezone().empty();
      return arrow::timestamp(arrow::TimeUnit::MICRO, zoned ? "UTC" : "");
    }
    case Type::LIST:
    case Type::MAP:
    case Type::STRUCT:
      return NestedType(*type);
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
      return arrow::Status::Invalid("Zerobus has no union type. Leave it out with --select");
    default:  // Text and decimals, and what Delta has no type for.
      return arrow::large_utf8();
  }
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Field>> ZerobusField(const arrow::Field& field) {
  const auto type = ZerobusType(PlainType(field.type()));
  ARROW_RETURN_NOT_OK(Within("column " + Quote(field.name()), type.status()));
  return arrow::field(field.name(), *type, field.nullable());
}

}  // namespace bowshot::ingest

#include "connector/adbc/nested.h"

#include <arrow/array.h>
#include <arrow/type.h>

namespace bowshot::adbc {

TypePtr MapLeaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& replace) {
  switch (type->id()) {
    case arrow::Type::LIST:
      return arrow::list(MapLeaves(type->field(0)->type(), replace));
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*type);
      return arrow::map(MapLeaves(map.key_type(), replace), MapLeaves(map.item_type(), replace));
    }
    case arrow::Type::STRUCT: {
      arrow::FieldVector fields = type->fields();
      for (auto& field : fields)
        field = arrow::field(field->name(), MapLeaves(field->type(), replace));
      return arrow::struct_(fields);
    }
    default:
      return replace(type);
  }
}

arrow::Status VisitLeaves(const arrow::Array& values,
                          const std::function<arrow::Status(const arrow::Array&)>& visit) {
  arrow::ArrayVector children;
  if (values.type_id() == arrow::Type::STRUCT) {
    ARROW_ASSIGN_OR_RAISE(children, static_cast<const arrow::StructArray&>(values).Flatten());
  } else if (values.type_id() == arrow::Type::LIST || values.type_id() == arrow::Type::MAP) {
    ARROW_ASSIGN_OR_RAISE(children.emplace_back(),
                          static_cast<const arrow::ListArray&>(values).Flatten());
  } else {
    return visit(values);
  }
  for (const auto& child : children) ARROW_RETURN_NOT_OK(VisitLeaves(*child, visit));
  return arrow::Status::OK();
}

}  // namespace bowshot::adbc

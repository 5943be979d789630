#include "core/cast.h"

#include <limits>
#include <string>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/bitmap_ops.h>

#include "core/cast_flat.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/text/convert.h"
#include "core/types.h"

namespace bowshot {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// Fails as CastFlat() does.
arrow::Result<ArrayPtr> Convert(const ArrayPtr& values, const TypePtr& type);

arrow::Status NoSuchCast() { return arrow::Status::NotImplemented("no such cast"); }

bool IsList(const arrow::DataType& type) {
  return arrow::is_list_like(type.id()) || arrow::is_list_view(type.id());
}

arrow::Result<ArrayPtr> Call(const std::string& kernel,
                             const std::vector<arrow::Datum>& arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto result, CallKernel(kernel, arguments));
  return result.make_array();
}

// Returns the validity bits of `values`, from offset zero.
arrow::Result<std::shared_ptr<arrow::Buffer>> ValidityOf(const arrow::Array& values) {
  if (values.null_count() == 0) return nullptr;
  return arrow::internal::CopyBitmap(arrow::default_memory_pool(), values.null_bitmap_data(),
                                     values.offset(), values.length());
}

arrow::Result<ArrayPtr> ConvertStructs(const arrow::StructArray& values, const TypePtr& type) {
  const auto& target = static_cast<const arrow::StructType&>(*type);
  for (const auto& field : values.type()->fields()) {
    if (target.GetAllFieldIndices(field->name()).empty()) return NoSuchCast();
  }
  arrow::ArrayDataVector children;
  for (int i = 0; i < target.num_fields(); ++i) {
    const arrow::Field& field = *target.field(i);
    const bool in_place =
        i < values.num_fields() && values.type()->field(i)->name() == field.name();
    const int index = in_place ? i : values.struct_type()->GetFieldIndex(field.name());
    ArrayPtr child = std::make_shared<arrow::NullArray>(values.length());
    if (index >= 0) {
      // What lies under a null struct is no value, and must not be refused.
      ARROW_ASSIGN_OR_RAISE(child, values.GetFlattenedField(index));
    }
    if (!field.nullable() && child->null_count() > values.null_count()) {
      return arrow::Status::Invalid("a field is null");
    }
    ARROW_ASSIGN_OR_RAISE(child, Convert(child, field.type()));
    children.push_back(child->data());
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityOf(values));
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, values.length(), {validity}, children, values.null_count()));
}

// Gives a map's entries the field names of `entry`, since those carry no meaning.
ArrayPtr WithEntryNames(const arrow::Array& entries, const arrow::DataType& entry) {
  auto data = entries.data()->Copy();
  data->type = arrow::struct_({data->type->field(0)->WithName(entry.field(0)->name()),
                               data->type->field(1)->WithName(entry.field(1)->name())});
  return arrow::MakeArray(data);
}

// `type` is a list or a map.
template <typename Lists>
arrow::Result<ArrayPtr> ConvertListsOf(const arrow::Array& array, const TypePtr& type) {
  const auto& values = static_cast<const Lists&>(array);
  const arrow::Field& item = *type->field(0);
  ARROW_ASSIGN_OR_RAISE(auto items, values.Flatten());
  if (items->length() > std::numeric_limits<int32_t>::max()) {
    return arrow::Status::CapacityError("a batch has more than 2^31 list items");
  }
  if (!item.nullable() && items->null_count() > 0) return arrow::Status::Invalid("an item is null");
  if (array.type_id() == Type::MAP && type->id() == Type::MAP) {
    items = WithEntryNames(*items, *item.type());
  }
  ARROW_ASSIGN_OR_RAISE(items, Convert(items, item.type()));

  arrow::TypedBufferBuilder<int32_t> offsets;
  ARROW_RETURN_NOT_OK(offsets.Reserve(values.length() + 1));
  int32_t offset = 0;
  offsets.UnsafeAppend(offset);
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsValid(row)) offset += static_cast<int32_t>(values.value_length(row));
    offsets.UnsafeAppend(offset);
  }
  ARROW_ASSIGN_OR_RAISE(auto offset_buffer, offsets.Finish());
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityOf(values));
  return arrow::MakeArray(arrow::ArrayData::Make(type, values.length(), {validity, offset_buffer},
                                                 {items->data()}, values.null_count()));
}

arrow::Result<ArrayPtr> ConvertLists(const arrow::Array& values, const TypePtr& type) {
  if (type->id() != Type::LIST && type->id() != Type::MAP) {
    ARROW_ASSIGN_OR_RAISE(const auto lists, ConvertLists(values, arrow::list(type->field(0))));
    return arrow::compute::Cast(*lists, type);
  }
  switch (values.type_id()) {
    case Type::LARGE_LIST:
      return ConvertListsOf<arrow::LargeListArray>(values, type);
    case Type::LIST_VIEW:
      return ConvertListsOf<arrow::ListViewArray>(values, type);
    case Type::LARGE_LIST_VIEW:
      return ConvertListsOf<arrow::LargeListViewArray>(values, type);
    case Type::FIXED_SIZE_LIST:
      return ConvertListsOf<arrow::FixedSizeListArray>(values, type);
    default:
      return ConvertListsOf<arrow::ListArray>(values, type);
  }
}

arrow::Result<ArrayPtr> ConvertNested(const ArrayPtr& values, const TypePtr& type) {
  const arrow::DataType& from = *values->type();
  if (IsList(from) && IsList(*type)) return ConvertLists(*values, type);
  if (from.id() == Type::STRUCT && type->id() == Type::STRUCT) {
    return ConvertStructs(static_cast<const arrow::StructArray&>(*values), type);
  }
  if (arrow::is_union(from.id()) || !(IsText(*type) || IsJson(*type))) return NoSuchCast();
  ARROW_ASSIGN_OR_RAISE(const auto plain, Convert(values, PlainType(values->type())));
  ARROW_ASSIGN_OR_RAISE(auto texts, FormatValues(*plain));
  if (type->Equals(*JsonType())) return arrow::ExtensionType::WrapArray(type, texts);
  return Convert(texts, type);
}

// Takes the values out of a dictionary, run-end encoding or extension. Returns null for any other.
arrow::Result<ArrayPtr> Unwrap(const ArrayPtr& values) {
  const TypePtr& type = values->type();
  switch (type->id()) {
    case Type::DICTIONARY: {
      const auto& encoded = static_cast<const arrow::DictionaryArray&>(*values);
      ARROW_ASSIGN_OR_RAISE(const auto entries, Convert(encoded.dictionary(), PlainType(type)));
      return arrow::compute::CallFunction("take", {entries, encoded.indices()})
          .Map([](const arrow::Datum& taken) { return taken.make_array(); });
    }
    case Type::RUN_END_ENCODED:
      return Call("run_end_decode", {values});
    case Type::EXTENSION:
      if (type->Equals(*PlainType(type))) return nullptr;
      return static_cast<const arrow::ExtensionArray&>(*values).storage();
    default:
      return nullptr;
  }
}

// Puts plain values into a dictionary, an extension or another layout of their type.
arrow::Result<ArrayPtr> Wrap(const ArrayPtr& plain, const TypePtr& type) {
  if (type->id() == Type::EXTENSION) {
    const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
    ARROW_ASSIGN_OR_RAISE(const auto storage, Convert(plain, extension.storage_type()));
    return arrow::ExtensionType::WrapArray(type, storage);
  }
  if (type->id() == Type::DICTIONARY) {
    ARROW_ASSIGN_OR_RAISE(const auto encoded, Call("dictionary_encode", {plain}));
    return arrow::compute::Cast(*encoded, type);
  }
  ARROW_ASSIGN_OR_RAISE(auto cast, arrow::compute::Cast(*plain, type));
  if (type->id() == Type::HALF_FLOAT) {
    ARROW_ASSIGN_OR_RAISE(const auto back, Convert(cast, plain->type()));
    if (!back->Equals(*plain, arrow::EqualOptions().nans_equal(true))) {
      return arrow::Status::Invalid("a value would change");
    }
  }
  return cast;
}

arrow::Result<ArrayPtr> Convert(const ArrayPtr& values, const TypePtr& type) {
  if (values->type()->Equals(*type)) return values;
  if (values->null_count() == values->length())
    return arrow::MakeArrayOfNull(type, values->length());
  ARROW_ASSIGN_OR_RAISE(const auto unwrapped, Unwrap(values));
  if (unwrapped) return Convert(unwrapped, type);
  if (arrow::is_nested(values->type_id())) return ConvertNested(values, type);
  if (arrow::is_nested(type->id())) return NoSuchCast();

  ArrayPtr result = values;
  if (const auto plain = PlainType(values->type()); !plain->Equals(*values->type())) {
    ARROW_ASSIGN_OR_RAISE(result, arrow::compute::Cast(*values, plain));
  }
  const TypePtr plain_type = PlainType(type);
  ARROW_ASSIGN_OR_RAISE(result, CastFlat(result, plain_type));
  return plain_type->Equals(*type) ? result : Wrap(result, type);
}

// Narrows values that do not convert down to the first one that does not.
ArrayPtr FirstMisfit(ArrayPtr values, const TypePtr& type) {
  while (values->length() > 1) {
    const ArrayPtr front = values->Slice(0, values->length() / 2);
    values = Convert(front, type).ok() ? values->Slice(front->length()) : front;
  }
  return values;
}

std::string Describe(const ArrayPtr& value) {
  const auto plain = Convert(value, PlainType(value->type()));
  const auto text = plain.ok() ? FormatValues(**plain) : plain;
  if (!text.ok()) return "of type " + value->type()->ToString();
  const std::string shown = static_cast<const arrow::StringArray&>(**text).GetString(0);
  return IsText(*(*plain)->type()) ? Quote(shown, '\'') : shown;
}

}  // namespace

arrow::Result<ArrayPtr> CastExactly(const ArrayPtr& values, const TypePtr& type,
                                    std::string_view column) {
  auto cast = Convert(values, type);
  if (cast.ok() || cast.status().IsOutOfMemory()) return cast;
  if (cast.status().IsCapacityError()) return Within("column " + Quote(column), cast.status());
  const std::string reason =
      cast.status().IsNotImplemented()
          ? "is " + values->type()->ToString() + ", which does not convert to " + type->ToString()
          : "does not fit " + type->ToString() + " exactly";
  return Refusal(column, Describe(FirstMisfit(values, type)), reason,
                 "Give the column a type that holds it, in the target or with --columns");
}

arrow::Result<std::shared_ptr<arrow::Scalar>> CastExactly(const arrow::Scalar& value,
                                                          const TypePtr& type,
                                                          std::string_view column) {
  ARROW_ASSIGN_OR_RAISE(const auto one, arrow::MakeArrayFromScalar(value, 1));
  ARROW_ASSIGN_OR_RAISE(const auto cast, CastExactly(one, type, column));
  return cast->GetScalar(0);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> CastExactly(
    const std::shared_ptr<arrow::RecordBatch>& batch,
    const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayDataVector columns = batch->column_data();
  for (int i = 0; i < schema->num_fields(); ++i) {
    const arrow::Field& field = *schema->field(i);
    if (!field.nullable() && columns[i]->GetNullCount() > 0) {
      return Refusal(field.name(), "NULL", "is not allowed in the target",
                     "Drop the column's NOT NULL, or leave such rows out with --where");
    }
    if (columns[i]->type->Equals(*field.type())) continue;
    ARROW_ASSIGN_OR_RAISE(const auto cast,
                          CastExactly(batch->column(i), field.type(), field.name()));
    columns[i] = cast->data();
  }
  return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
}

}  // namespace bowshot

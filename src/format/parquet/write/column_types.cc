#include "format/parquet/write/column_types.h"

#include <algorithm>
#include <string>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include "core/types.h"
#include "format/parquet/types.h"

namespace bowshot::parquet_format {
namespace {

arrow::Status NoSuchType(const arrow::DataType& type) {
  return arrow::Status::Invalid("Parquet has no type for ", type.ToString());
}

// Parquet's scale lies between 0 and the precision.
arrow::Result<TypePtr> EncodableDecimal(const TypePtr& type) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
  const int scale = decimal.scale();
  if (scale >= 0 && scale <= decimal.precision()) return type;
  if (scale < -arrow::Decimal256Type::kMaxPrecision) return NoSuchType(*type);
  TypePtr wider =
      scale < 0 ? DecimalType(decimal.precision() - scale, 0) : DecimalType(scale, scale);
  if (!wider) return NoSuchType(*type);
  return wider;
}

arrow::Result<TypePtr> EncodableLeaf(const TypePtr& type, const ParquetWriterOptions& options) {
  if (arrow::is_decimal(type->id())) return EncodableDecimal(type);
  switch (type->id()) {
    case arrow::Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
      const auto unit = options.timestamp_unit.value_or(timestamp.unit());
      return arrow::timestamp(std::max(unit, arrow::TimeUnit::MILLI), timestamp.timezone());
    }
    case arrow::Type::TIME32:
      return arrow::time32(arrow::TimeUnit::MILLI);
    case arrow::Type::DATE64:
      return arrow::date32();
    case arrow::Type::INTERVAL_MONTHS:
    case arrow::Type::INTERVAL_DAY_TIME:
      return arrow::month_day_nano_interval();
    case arrow::Type::FIXED_SIZE_BINARY:
      return type->byte_width() == 0 ? arrow::binary() : type;
    default:
      return type;
  }
}

arrow::Result<TypePtr> Encodable(const TypePtr& type, const ParquetWriterOptions& options,
                                 int depth);

arrow::Result<TypePtr> EncodableNested(const arrow::DataType& type,
                                       const ParquetWriterOptions& options, int depth) {
  if (arrow::is_union(type.id()) || type.num_fields() == 0) return NoSuchType(type);
  if (depth == kMaxDepth) {
    return arrow::Status::Invalid("it is nested more than ", kMaxDepth, " levels deep");
  }
  arrow::FieldVector children;
  for (const auto& child : type.fields()) {
    ARROW_ASSIGN_OR_RAISE(const TypePtr child_type, Encodable(child->type(), options, depth + 1));
    children.push_back(child->WithType(child_type));
  }
  return WithChildren(type, children);
}

arrow::Result<TypePtr> EncodableDictionary(const TypePtr& type, const ParquetWriterOptions& options,
                                           int depth) {
  const TypePtr& values = ValueType(type);
  ARROW_ASSIGN_OR_RAISE(const TypePtr encodable, Encodable(values, options, depth));
  const bool flat =
      IsByteArray(*StorageOf(values)) || arrow::is_fixed_width(StorageOf(values)->id());
  const bool nested_keys = StorageOf(values)->id() == arrow::Type::DICTIONARY;
  return flat && !nested_keys && encodable->Equals(values) ? type : encodable;
}

arrow::Result<TypePtr> Encodable(const TypePtr& type, const ParquetWriterOptions& options,
                                 int depth) {
  switch (type->id()) {
    case arrow::Type::EXTENSION: {
      ARROW_ASSIGN_OR_RAISE(const TypePtr storage, Encodable(StorageOf(type), options, depth));
      return storage->Equals(StorageOf(type)) ? type : storage;
    }
    case arrow::Type::RUN_END_ENCODED:
      return Encodable(static_cast<const arrow::RunEndEncodedType&>(*type).value_type(), options,
                       depth);
    case arrow::Type::DICTIONARY:
      return EncodableDictionary(type, options, depth);
    default:
      return arrow::is_nested(type->id()) ? EncodableNested(*type, options, depth)
                                          : EncodableLeaf(type, options);
  }
}

TypePtr StoredDictionary(const TypePtr& type) {
  const auto& dictionary = static_cast<const arrow::DictionaryType&>(*type);
  if (dictionary.byte_width() >= arrow::int32()->byte_width()) return type;
  // A chunk unites the dictionaries of many batches, which narrow keys may not number.
  return arrow::dictionary(arrow::int32(), dictionary.value_type(), dictionary.ordered());
}

TypePtr StoredType(const TypePtr& type, bool has_nulls) {
  arrow::FieldVector children;
  for (const auto& child : type->fields()) children.push_back(StoredField(child, has_nulls));
  switch (type->id()) {
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return IntervalStruct();
    case arrow::Type::EXTENSION: {
      const TypePtr storage = StoredType(StorageOf(type), has_nulls);
      return storage->Equals(StorageOf(type)) ? type : storage;
    }
    case arrow::Type::DICTIONARY:
      // Readers restore only these dictionaries, and some fail on others.
      return IsByteArray(*ValueType(type)) ? StoredDictionary(type)
                                           : StoredType(ValueType(type), has_nulls);
    case arrow::Type::FIXED_SIZE_LIST:
      // libparquet cannot read a null back into this type.
      return has_nulls ? arrow::list(children[0]) : WithChildren(*type, children);
    case arrow::Type::LIST_VIEW:
      return arrow::list(children[0]);
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::large_list(children[0]);
    default:
      return children.empty() ? type : WithChildren(*type, children);
  }
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Field>> EncodableField(
    const std::shared_ptr<arrow::Field>& column, const ParquetWriterOptions& options) {
  const arrow::Result<TypePtr> type = Encodable(column->type(), options, 0);
  if (type.ok()) return column->WithType(*type);
  return arrow::Status::Invalid(
      "column \"", column->name(), "\": ", type.status().message(),
      ". Write it as text with --columns, or leave it out with --select.");
}

std::shared_ptr<arrow::Field> StoredField(const std::shared_ptr<arrow::Field>& field,
                                          bool has_nulls) {
  if (Label(*field, kKeysInPassingKey)) {
    auto metadata = field->metadata()->Copy();
    ARROW_UNUSED(metadata->Delete(std::string(kKeysInPassingKey)));
    return arrow::field(field->name(), PlainType(field->type()), field->nullable(),
                        metadata->size() > 0 ? metadata : nullptr);
  }
  const auto stored = field->WithType(StoredType(field->type(), has_nulls));
  return StorageOf(field->type())->id() == arrow::Type::NA ? stored->WithNullable(true) : stored;
}

}  // namespace bowshot::parquet_format

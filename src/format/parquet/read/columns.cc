#include "format/parquet/read/columns.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include "core/types.h"
#include "format/parquet/errors.h"
#include "format/wanted_columns.h"

namespace bowshot::parquet_format {
namespace {

using parquet::arrow::SchemaField;

// Mends what libparquet makes of intervals, INT96 and keys, and lists the leaves on its way.
struct TypeFinder {
  // `stored` is the type in the file's Arrow schema, or null.
  TypePtr Find(const SchemaField& node, const arrow::DataType* stored) {
    const TypePtr& type = node.field->type();
    if (node.is_leaf()) {
      leaves.push_back(node.column_index);
      const bool int96 = schema.Column(node.column_index)->physical_type() == parquet::Type::INT96;
      return int96 ? Int96Type(node, stored) : LeafType(type);
    }
    const arrow::DataType& storage = *StorageOf(type);
    if (stored && stored->num_fields() != storage.num_fields()) stored = nullptr;
    arrow::FieldVector children = storage.fields();
    bool changed = false;
    for (int i = 0; i < std::ssize(node.children); ++i) {
      const SchemaField& child = node.children[i];
      const TypePtr found =
          Find(child, stored ? StorageOf(stored->field(i)->type()).get() : nullptr);
      if (found == child.field->type()) continue;
      children.at(i) = children.at(i)->WithType(found);
      changed = true;
    }
    if (stored && IsIntervalStruct(*stored) && type->Equals(*IntervalStruct())) {
      return arrow::month_day_nano_interval();
    }
    return changed ? WithChildren(storage, children) : type;
  }

  // A chunk's dictionary may be larger than the stored type's keys can number.
  TypePtr LeafType(const TypePtr& type) const {
    if (type->id() != arrow::Type::DICTIONARY || !dictionaries) return ValueType(type);
    return arrow::dictionary(arrow::int32(), ValueType(type),
                             static_cast<const arrow::DictionaryType&>(*type).ordered());
  }

  TypePtr Int96Type(const SchemaField& leaf, const arrow::DataType* stored) {
    // Spark, which writes most INT96, has microseconds.
    const arrow::TimestampType usual(arrow::TimeUnit::MICRO);
    const auto& guess = stored && stored->id() == arrow::Type::TIMESTAMP
                            ? static_cast<const arrow::TimestampType&>(*stored)
                            : usual;
    return arrow::timestamp(int96_units.emplace(leaf.column_index, guess.unit()).first->second,
                            guess.timezone());
  }

  const parquet::SchemaDescriptor& schema;
  bool dictionaries;
  std::map<int, arrow::TimeUnit::type>& int96_units;
  std::vector<int>& leaves;
};

// In floating point, since a damaged footer may hold any numbers.
double ChunkBytes(const parquet::ColumnChunkMetaData& chunk,
                  const parquet::ColumnDescriptor& leaf) {
  constexpr int kDecimalBytes = 16;
  constexpr int kUsualKeyedStringBytes = 12;
  const auto values = static_cast<double>(chunk.num_values());
  if (leaf.logical_type()->is_decimal()) return values * kDecimalBytes;
  switch (leaf.physical_type()) {
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return values * leaf.type_length();
    case parquet::Type::BYTE_ARRAY: {
      const auto sizes = chunk.size_statistics();
      if (sizes && sizes->unencoded_byte_array_data_bytes) {
        return values * sizeof(int32_t) +
               static_cast<double>(*sizes->unencoded_byte_array_data_bytes);
      }
      return std::max(static_cast<double>(chunk.total_uncompressed_size()),
                      values * kUsualKeyedStringBytes);
    }
    default:
      return values * parquet::GetTypeByteSize(leaf.physical_type());
  }
}

bool IsUsable(const arrow::Scalar& bound, const TypePtr& type) {
  if (bound.type->id() != PlainType(type)->id() || !bound.ValidateFull().ok()) return false;
  if (bound.type->id() == arrow::Type::FLOAT) {
    return !std::isnan(static_cast<const arrow::FloatScalar&>(bound).value);
  }
  return bound.type->id() != arrow::Type::DOUBLE ||
         !std::isnan(static_cast<const arrow::DoubleScalar&>(bound).value);
}

std::optional<ColumnBounds> BoundsOf(const parquet::ColumnChunkMetaData& chunk,
                                     const TypePtr& type) {
  const auto statistics = chunk.statistics();
  if (!statistics) return std::nullopt;
  ColumnBounds bounds;
  if (statistics->HasNullCount()) {
    bounds.may_have_nulls = statistics->null_count() != 0;
    bounds.may_have_values = statistics->null_count() != chunk.num_values();
  }
  std::shared_ptr<arrow::Scalar> min;
  std::shared_ptr<arrow::Scalar> max;
  const auto convert = [&] { return parquet::arrow::StatisticsAsScalars(*statistics, &min, &max); };
  if (statistics->HasMinMax() && Guarded(convert).ok() && IsUsable(*min, type) &&
      IsUsable(*max, type)) {
    bounds.min = min;
    bounds.max = max;
  }
  return bounds;
}

}  // namespace

Columns Columns::Choose(const parquet::FileMetaData& file, const ReadRequest& request,
                        std::map<int, arrow::TimeUnit::type> int96_units) {
  parquet::ArrowReaderProperties properties;
  properties.set_arrow_extensions_enabled(true);
  parquet::arrow::SchemaManifest manifest;
  OrThrow(parquet::arrow::SchemaManifest::Make(file.schema(), file.key_value_metadata(), properties,
                                               &manifest));
  arrow::FieldVector all;
  for (const SchemaField& node : manifest.schema_fields) all.push_back(node.field);
  const arrow::Schema* stored = manifest.origin_schema.get();

  Columns chosen{.int96_units = std::move(int96_units)};
  arrow::FieldVector fields;
  for (const int index : WantedColumns(all, request)) {
    const SchemaField& node = manifest.schema_fields[index];
    Column column{.field = index, .flat = node.is_leaf()};
    const TypePtr type =
        TypeFinder{*file.schema(), request.dictionaries, chosen.int96_units, column.leaves}.Find(
            node, stored ? StorageOf(stored->field(index)->type()).get() : nullptr);
    fields.push_back(node.field->WithType(type));
    chosen.leaves.insert(chosen.leaves.end(), column.leaves.begin(), column.leaves.end());
    chosen.columns.push_back(std::move(column));
  }
  chosen.schema = arrow::schema(std::move(fields), manifest.schema_metadata);
  return chosen;
}

int64_t Columns::Bytes(const parquet::RowGroupMetaData& group) const {
  constexpr double kMost = 1e15;
  double bytes = 0;
  for (const int leaf : leaves) {
    bytes += ChunkBytes(*group.ColumnChunk(leaf), *group.schema()->Column(leaf));
  }
  return static_cast<int64_t>(std::clamp(bytes, 1.0, kMost));
}

bool Columns::MayMatch(const parquet::RowGroupMetaData& group, const Predicate& predicate) const {
  return predicate.MayMatch([&](std::string_view name) -> std::optional<ColumnBounds> {
    const std::optional<int> index = FindColumn(schema->fields(), name);
    if (!index || !columns[*index].flat) return std::nullopt;
    return BoundsOf(*group.ColumnChunk(columns[*index].leaves[0]), schema->field(*index)->type());
  });
}

}  // namespace bowshot::parquet_format

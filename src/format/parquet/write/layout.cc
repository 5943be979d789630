#include "format/parquet/write/layout.h"

#include <set>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include "core/error.h"
#include "core/types.h"
#include "format/codec_choice.h"
#include "format/parquet/errors.h"
#include "format/parquet/write/column_types.h"

namespace bowshot::parquet_format {
namespace {

constexpr int64_t kMaxPageBytes = int64_t{256} << 20;
constexpr const char* kStoredSchemaKey = "ARROW:schema";

arrow::Status Check(const ParquetWriterOptions& options) {
  using arrow::Compression;
  const std::set codecs = {Compression::SNAPPY, Compression::ZSTD, Compression::GZIP,
                           Compression::LZ4, Compression::UNCOMPRESSED};
  if (!codecs.contains(options.compression)) {
    return UsageError("Parquet is compressed with snappy, zstd, gzip, lz4 or none");
  }
  if (options.row_group_rows < 1) return UsageError("--row-group-rows must be at least 1");
  if (options.row_group_bytes < 1) return UsageError("--row-group-size must be at least 1");
  if (options.page_bytes < 1 || options.page_bytes > kMaxPageBytes) {
    return UsageError("--page-size must lie between 1 and 256MiB");
  }
  if (!options.compression_level) return arrow::Status::OK();
  return CheckCodecLevel(options.compression, *options.compression_level);
}

Order OrderOf(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& logical = *column.logical_type();
  if (column.sort_order() == parquet::SortOrder::UNKNOWN) return Order::kNone;
  switch (column.physical_type()) {
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE:
      return Order::kFloat;
    case parquet::Type::BYTE_ARRAY:
      return logical.is_string() || logical.is_JSON() ? Order::kText : Order::kBytes;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      if (logical.is_float16()) return Order::kFloat;
      if (logical.is_decimal()) return Order::kDecimal;
      // Readers expect these bounds at full length.
      return std::cmp_less_equal(column.type_length(), kPageBoundBytes) ? Order::kBytes
                                                                        : Order::kNone;
    default:
      return column.sort_order() == parquet::SortOrder::SIGNED ? Order::kSigned : Order::kUnsigned;
  }
}

// Builds the nodes of one column, and adds its leaves to the layout.
class NodeBuilder {
 public:
  NodeBuilder(Layout& layout, std::string column, bool bloom_filter)
      : layout_(layout), column_(std::move(column)), bloom_filter_(bloom_filter) {}

  Node Build(const TypePtr& type, bool nullable, int definition, int repetition) {
    Node node{.type = StorageOf(type),
              .nullable = nullable || StorageOf(type)->id() == arrow::Type::NA,
              .null_level = static_cast<uint8_t>(definition),
              .leaf = static_cast<int>(layout_.leaves.size())};
    int inner = definition + (node.nullable ? 1 : 0);
    if (node.type->id() == arrow::Type::DICTIONARY) {
      node.kind = Node::Kind::kDictionary;
      node.children.push_back(Build(ValueType(node.type), nullable, definition, repetition));
      layout_.leaves.back().keyed = node.children[0].kind == Node::Kind::kLeaf;
    } else if (node.type->id() == arrow::Type::INTERVAL_MONTH_DAY_NANO) {
      node.kind = Node::Kind::kInterval;
      int offset = 0;
      for (const auto& part : IntervalStruct()->fields()) {
        AddLeaf(part->type(), node.type->byte_width(), offset);
        offset += part->type()->byte_width();
      }
    } else if (node.type->num_fields() == 0) {
      AddLeaf(node.type, node.type->byte_width(), 0);
    } else {
      node.kind = node.type->id() == arrow::Type::STRUCT ? Node::Kind::kStruct : Node::Kind::kList;
      if (node.kind == Node::Kind::kList) {
        ++inner;
        node.repetition = ++repetition;
      }
      for (const auto& child : node.type->fields()) {
        node.children.push_back(Build(child->type(), child->nullable(), inner, repetition));
      }
    }
    return node;
  }

 private:
  void AddLeaf(const TypePtr& type, int stride, int offset) {
    const auto* descriptor = layout_.descriptor->Column(static_cast<int>(layout_.leaves.size()));
    layout_.leaves.push_back(
        {.descriptor = descriptor,
         .column = column_,
         .type = type,
         .stride = stride,
         .offset = offset,
         .order = OrderOf(*descriptor),
         .bloom_filter = bloom_filter_ && descriptor->physical_type() != parquet::Type::BOOLEAN});
  }

  Layout& layout_;
  std::string column_;
  bool bloom_filter_;
};

std::shared_ptr<parquet::SchemaDescriptor> Describe(const arrow::Schema& stored,
                                                    const ParquetWriterOptions& options) {
  parquet::WriterProperties::Builder properties;
  if (!options.fixed_decimals) properties.enable_store_decimal_as_integer();
  parquet::ArrowWriterProperties::Builder arrow_properties;
  if (options.int96_timestamps) arrow_properties.enable_deprecated_int96_timestamps();
  std::shared_ptr<parquet::SchemaDescriptor> descriptor;
  OrThrow(parquet::arrow::ToParquetSchema(&stored, *properties.build(), *arrow_properties.build(),
                                          &descriptor));
  return descriptor;
}

std::shared_ptr<parquet::WriterProperties> FooterProperties(const ParquetWriterOptions& options) {
  return parquet::WriterProperties::Builder()
      .compression(options.compression)
      ->version(options.compat ? parquet::ParquetVersion::PARQUET_1_0
                               : parquet::ParquetVersion::PARQUET_2_6)
      // parquet-java trusts the statistics of strings only if it can parse this.
      ->created_by("bowshot version " BOWSHOT_VERSION)
      ->build();
}

std::string TypeName(const parquet::schema::Node& node) {
  const auto& logical = node.logical_type();
  const bool annotated = logical && !logical->is_none();
  if (node.is_group()) return annotated ? logical->ToString() : "Struct";
  std::string physical = parquet::TypeToString(
      static_cast<const parquet::schema::PrimitiveNode&>(node).physical_type());
  if (!annotated) return physical;
  // Times and timestamps end in details of libparquet's own.
  const std::string name = logical->ToString();
  const size_t details = name.find(", is_from_converted_type");
  return physical + " " + (details == std::string::npos ? name : name.substr(0, details) + ")");
}

std::shared_ptr<const Layout> MakeLayout(const arrow::Schema& offered,
                                         ParquetWriterOptions options) {
  auto layout = std::make_shared<Layout>();
  arrow::FieldVector encodable;
  arrow::FieldVector stored;
  for (const auto& field : offered.fields()) {
    encodable.push_back(OrThrow(EncodableField(field, options)));
    stored.push_back(StoredField(encodable.back(), /*has_nulls=*/false));
  }
  layout->schema = arrow::schema(encodable, offered.metadata());
  layout->descriptor = Describe(arrow::Schema(stored), options);
  layout->properties = FooterProperties(options);

  std::set<int> filtered;
  for (const std::string& name : options.bloom_filters) {
    filtered.insert(OrThrow(RequireColumn(encodable, name, "--bloom-filter")));
  }
  for (int i = 0; i < std::ssize(encodable); ++i) {
    const arrow::Field& field = *encodable[i];
    NodeBuilder builder(*layout, field.name(), filtered.contains(i));
    layout->columns.push_back(builder.Build(field.type(), field.nullable(), 0, 0));
  }
  layout->options = std::move(options);
  return layout;
}

}  // namespace

arrow::Result<std::shared_ptr<const Layout>> Layout::Make(const arrow::Schema& offered,
                                                          ParquetWriterOptions options) {
  ARROW_RETURN_NOT_OK(Check(options));
  if (offered.num_fields() == 0) return arrow::Status::Invalid("a Parquet file needs a column");
  return Guarded([&]() -> arrow::Result<std::shared_ptr<const Layout>> {
    return MakeLayout(offered, std::move(options));
  });
}

std::shared_ptr<const arrow::KeyValueMetadata> Layout::FooterMetadata(
    const std::vector<bool>& leaf_has_nulls) const {
  arrow::FieldVector stored(columns.size());
  auto end = leaf_has_nulls.end();
  for (int i = schema->num_fields() - 1; i >= 0; --i) {
    const auto first = leaf_has_nulls.begin() + columns[i].leaf;
    stored[i] = StoredField(schema->field(i), std::find(first, end, true) != end);
    end = first;
  }
  const auto& given = schema->metadata();
  auto metadata = given ? given->Copy() : arrow::key_value_metadata({}, {});
  const auto serialized = OrThrow(arrow::ipc::SerializeSchema(arrow::Schema(stored, given)));
  OrThrow(
      metadata->Set(kStoredSchemaKey, arrow::util::base64_encode(std::string_view(*serialized))));
  return metadata;
}

std::vector<std::string> Layout::TypeNames() const {
  std::vector<std::string> names(columns.size());
  for (int i = 0; i < std::ssize(names); ++i) {
    names[i] = TypeName(*descriptor->group_node()->field(i));
  }
  return names;
}

}  // namespace bowshot::parquet_format

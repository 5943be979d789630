#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/parquet_writer.h"
#include "format/parquet/types.h"
#include "format/parquet/write/bounds.h"

namespace parquet {
class ColumnDescriptor;
class SchemaDescriptor;
class WriterProperties;
}  // namespace parquet

namespace bowshot::parquet_format {

// One column of the file.
struct Leaf {
  const parquet::ColumnDescriptor* descriptor = nullptr;
  std::string column;  // The name of the table's column that it belongs to.
  TypePtr type;        // Of its values: neither a dictionary nor an extension.
  // For values of fixed width, where they lie: every `stride` bytes, from `offset` on.
  int stride = 0;
  int offset = 0;
  Order order = Order::kNone;
  bool keyed = false;  // Values arrive as dictionary keys.
  bool bloom_filter = false;
};

// One field of the table, at any depth.
struct Node {
  enum class Kind { kLeaf, kDictionary, kStruct, kList, kInterval };

  Kind kind = Kind::kLeaf;
  TypePtr type;  // Not an extension.
  bool nullable = false;
  uint8_t null_level = 0;  // The definition level of a null here.
  uint8_t repetition = 0;  // For a list: the repetition level of each element but the first.
  int leaf = 0;            // The first at or under this node.
  std::vector<Node> children;
};

// How a table's columns become a file's. Immutable.
struct Layout {
  // Refuses invalid options, and columns that Parquet cannot hold.
  static arrow::Result<std::shared_ptr<const Layout>> Make(const arrow::Schema& offered,
                                                           ParquetWriterOptions options);

  // The table's metadata and its stored Arrow schema.
  std::shared_ptr<const arrow::KeyValueMetadata> FooterMetadata(
      const std::vector<bool>& leaf_has_nulls) const;

  // Describes each column as Parquet tools do.
  std::vector<std::string> TypeNames() const;

  ParquetWriterOptions options;
  std::shared_ptr<arrow::Schema> schema;  // Of the batches to encode.
  std::vector<Node> columns;
  std::vector<Leaf> leaves;

  std::shared_ptr<parquet::SchemaDescriptor> descriptor;
  std::shared_ptr<parquet::WriterProperties> properties;
};

}  // namespace bowshot::parquet_format

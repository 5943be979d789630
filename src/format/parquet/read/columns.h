#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate.h"
#include "core/source.h"
#include "format/parquet/types.h"

namespace parquet {
class FileMetaData;
class RowGroupMetaData;
}  // namespace parquet

namespace bowshot::parquet_format {

struct Column {
  int field = 0;  // Among all of the file's.
  std::vector<int> leaves;
  bool flat = false;  // Not a list, map or struct.
};

// The columns that are read from a file, and their Arrow types.
struct Columns {
  // INT96 leaves that `int96_units` lacks are given a guess.
  static Columns Choose(const parquet::FileMetaData& file, const ReadRequest& request,
                        std::map<int, arrow::TimeUnit::type> int96_units = {});

  // Estimates a row group's size as Arrow data.
  int64_t Bytes(const parquet::RowGroupMetaData& group) const;
  bool MayMatch(const parquet::RowGroupMetaData& group, const Predicate& predicate) const;

  std::shared_ptr<arrow::Schema> schema;
  std::vector<Column> columns;
  std::vector<int> leaves;                           // Of all columns.
  std::map<int, arrow::TimeUnit::type> int96_units;  // By leaf.
};

}  // namespace bowshot::parquet_format

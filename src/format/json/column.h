#pragma once

#include <cstdint>
#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "format/json/token.h"

namespace bowshot::json {

struct Table;

// Builds arrays of one type from tokens. Reused for array after array. Not thread-safe.
class Column {
 public:
  // Makes the column of whole rows, whose arrays are of Table::row's type. The lists of one row
  // may take `list_bytes` each. The table outlives the column.
  static arrow::Result<std::unique_ptr<Column>> OfRows(const Table& table, int64_t list_bytes);

  virtual ~Column() = default;

  // Returns GuessMissed(), or why a row is bad. After either, call Truncate().
  virtual arrow::Status Append(Tokens values) = 0;
  // Takes back all values after the first `length`.
  virtual void Truncate(int64_t length) = 0;

  virtual int64_t bytes() const = 0;
  virtual arrow::Result<std::shared_ptr<arrow::ArrayData>> Finish() = 0;
};

}  // namespace bowshot::json

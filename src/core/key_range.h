#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>

namespace bowshot {

// The rows of an incremental or backfill run: lower <= column <= upper. The bounds have the
// column's type. `lower` is inclusive so that a row that ties with the watermark is read again;
// it is the sink that keeps such a row from arriving twice.
struct KeyRange {
  std::string column;                    // As this end spells it.
  std::shared_ptr<arrow::Scalar> lower;  //
  std::shared_ptr<arrow::Scalar> upper;  // Null when there is no upper bound.
  bool with_nulls = false;               // Rows whose key is NULL belong to the range.
};

}  // namespace bowshot

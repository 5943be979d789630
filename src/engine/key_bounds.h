#pragma once

#include <memory>
#include <optional>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/job.h"
#include "core/key_range.h"

namespace bowshot {

// Returns the rows that an incremental or backfill job reads, or nothing if it reads all. `key` is
// the update key as it is read, and `watermark` is the target's, or null. The bounds have the
// key's type if that holds them and sorts as they do; else the caller must compare them itself.
arrow::Result<std::optional<KeyRange>> RangeToRead(const Job& job, const arrow::Field& key,
                                                   std::shared_ptr<arrow::Scalar> watermark);

// Returns the same range over another spelling and type of its column. A bound that the type
// cannot hold keeps its own.
KeyRange RangeOver(const KeyRange& range, const arrow::Field& column);

// Whether both bounds have this type.
bool HasType(const KeyRange& range, const arrow::DataType& type);

}  // namespace bowshot

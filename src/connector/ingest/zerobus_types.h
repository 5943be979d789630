#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::ingest {

// Returns the column in the Arrow type that Zerobus demands for the nearest Delta type, and
// without metadata.
arrow::Result<std::shared_ptr<arrow::Field>> ZerobusField(const arrow::Field& field);

}  // namespace bowshot::ingest

#pragma once

#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/source.h"

namespace bowshot::sql {

// Returns a reader that casts the columns of `rows` exactly to those of `schema`. A value or a
// NULL that does not fit is refused, or is a missed guess if its column is marked in `guessed`.
std::unique_ptr<BatchReader> Conform(std::unique_ptr<BatchReader> rows,
                                     std::shared_ptr<arrow::Schema> schema,
                                     std::vector<bool> guessed = {});

}  // namespace bowshot::sql

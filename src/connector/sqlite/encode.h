#pragma once

#include <memory>
#include <vector>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "connector/sqlite/value.h"

namespace bowshot::sqlite {

struct Encoded {
  std::vector<Value> values;            // They point into the array that was encoded, or `texts`.
  std::shared_ptr<arrow::Array> texts;  //
};

// Turns an array into the values to store in the column `field`, whose affinity will then leave
// them as they are. Refuses those that it would change.
arrow::Status Encode(const arrow::Array& array, const arrow::Field& field, Encoded& out);

}  // namespace bowshot::sqlite

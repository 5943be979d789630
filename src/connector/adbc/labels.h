#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>

namespace bowshot::adbc {

// Returns the database's own name for a field's type, if the driver tells it.
std::string TypeLabel(const arrow::Field& field);

// Returns the type that a driver's field stands for: a PlainType() without opaque wrappers, and
// decimal, JSON or UUID where the label says so. A numeric of no known size stays text.
std::shared_ptr<arrow::DataType> MeantType(const arrow::Field& field);

// Whether the field is a numeric of no known size, whose decimal type must be guessed.
bool IsUnsizedNumeric(const arrow::Field& field);

}  // namespace bowshot::adbc

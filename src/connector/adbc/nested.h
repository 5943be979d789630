#pragma once

#include <functional>
#include <memory>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

namespace bowshot::adbc {

using TypePtr = std::shared_ptr<arrow::DataType>;

// Returns a PlainType() with `replace` applied to all that is not a list, map or struct. Inner
// fields lose their metadata and, but for the keys of maps, become nullable.
TypePtr MapLeaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& replace);

// Calls `visit` with the values of each leaf of an array, leaving out what lies under a NULL.
arrow::Status VisitLeaves(const arrow::Array& values,
                          const std::function<arrow::Status(const arrow::Array&)>& visit);

}  // namespace bowshot::adbc

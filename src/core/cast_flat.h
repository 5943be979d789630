#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// The leaves of CastExactly(), between plain types that are not nested. Fails with
// NotImplemented if no value of the one type is a value of the other, and with another error if
// some value would change.
arrow::Result<std::shared_ptr<arrow::Array>> CastFlat(const std::shared_ptr<arrow::Array>& values,
                                                      const std::shared_ptr<arrow::DataType>& type);

}  // namespace bowshot

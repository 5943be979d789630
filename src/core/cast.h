#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// Returns the same values in another type, or a Refusal() that names `column` and the first value
// that would change. Anything casts to text, nested values as JSON. A struct may gain fields.
arrow::Result<std::shared_ptr<arrow::Array>> CastExactly(
    const std::shared_ptr<arrow::Array>& values, const std::shared_ptr<arrow::DataType>& type,
    std::string_view column);

arrow::Result<std::shared_ptr<arrow::Scalar>> CastExactly(
    const arrow::Scalar& value, const std::shared_ptr<arrow::DataType>& type,
    std::string_view column);

// Casts each column to the field at its position, and refuses a NULL in a field that takes none.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> CastExactly(
    const std::shared_ptr<arrow::RecordBatch>& batch, const std::shared_ptr<arrow::Schema>& schema);

}  // namespace bowshot

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// Returns each value as utf8 text that ParseValues() reads back exactly. Nested values are JSON.
// The type is a PlainType().
arrow::Result<std::shared_ptr<arrow::Array>> FormatValues(const arrow::Array& values);

// Reads utf8 text as a flat PlainType(), JSON and UUID included. A text that is not exactly a
// value of that type comes out as NULL, for the caller to refuse.
arrow::Result<std::shared_ptr<arrow::Array>> ParseValues(
    const arrow::StringArray& texts, const std::shared_ptr<arrow::DataType>& type);

}  // namespace bowshot

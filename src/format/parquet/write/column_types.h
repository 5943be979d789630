#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/parquet_writer.h"

namespace bowshot::parquet_format {

// Labels a dictionary field whose keys are only a way to pass values on: readers of the file are
// to see the type of the values.
inline constexpr std::string_view kKeysInPassingKey = "bowshot.keys_in_passing";

// Returns the column in the nearest type that the encoders take, or refuses it.
arrow::Result<std::shared_ptr<arrow::Field>> EncodableField(
    const std::shared_ptr<arrow::Field>& column, const ParquetWriterOptions& options);

// Returns an encodable field as the file describes it. `has_nulls` is about its column's leaves.
std::shared_ptr<arrow::Field> StoredField(const std::shared_ptr<arrow::Field>& field,
                                          bool has_nulls);

}  // namespace bowshot::parquet_format

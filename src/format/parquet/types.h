#pragma once

#include <memory>
#include <string_view>

#include <arrow/type_fwd.h>

// What the writer and the reader agree on about types.
namespace bowshot::parquet_format {

using TypePtr = std::shared_ptr<arrow::DataType>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

// The most levels of lists, maps and structs in one column. Arrow's stored schema allows no more.
inline constexpr int kMaxDepth = 60;

inline constexpr int64_t kNanosPerDay = 86'400'000'000'000;
inline constexpr int64_t kJulianDayOfEpoch = 2'440'588;  // INT96 counts Julian days.

int64_t NanosPerUnit(arrow::TimeUnit::type unit);

// Returns the storage of an extension type, and any other type itself.
const TypePtr& StorageOf(const TypePtr& type);

// Returns the type of a dictionary's values, and any other type itself.
const TypePtr& ValueType(const TypePtr& type);

// Whether values are text or binary of varying length, in any layout.
bool IsByteArray(const arrow::DataType& type);

// Returns a list, map or struct of the same kind as `type`, over other children.
TypePtr WithChildren(const arrow::DataType& type, const arrow::FieldVector& children);

// The struct that stands for a month_day_nano interval in a file. A label on its first field
// tells it from a user's struct of the same shape.
const TypePtr& IntervalStruct();
bool IsIntervalStruct(const arrow::DataType& type);

}  // namespace bowshot::parquet_format

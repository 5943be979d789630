#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/array.h>
#include <arrow/json/from_string.h>
#include <arrow/result.h>
#include <gmock/gmock.h>

namespace bowshot {

// These fail the test, by throwing, unless the call succeeded.
inline void Must(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(arrow::Result<T> result) {
  Must(result.status());
  return std::move(result).ValueUnsafe();
}

inline std::shared_ptr<arrow::Array> ArrayOf(const std::shared_ptr<arrow::DataType>& type,
                                             std::string_view json) {
  return Must(arrow::json::ArrayFromJSONString(type, json));
}

// Returns the message of a failed call, and an empty string for one that succeeded.
inline std::string ErrorOf(const arrow::Status& status) { return status.message(); }

template <typename T>
std::string ErrorOf(const arrow::Result<T>& result) {
  return result.status().message();
}

}  // namespace bowshot

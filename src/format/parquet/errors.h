#pragma once

#include <exception>
#include <new>
#include <utility>

#include <arrow/result.h>
#include <parquet/exception.h>

// libparquet reports failures by throwing, and so does our code around it. Every call from
// outside this folder goes through Guarded().
namespace bowshot::parquet_format {

inline void OrThrow(arrow::Status status) {
  if (!status.ok()) throw parquet::ParquetStatusException(std::move(status));
}

template <typename T>
T OrThrow(arrow::Result<T> result) {
  OrThrow(result.status());
  return std::move(result).ValueUnsafe();
}

[[noreturn]] inline void ThrowDamaged(const char* what) {
  throw parquet::ParquetStatusException(arrow::Status::Invalid("the file is damaged: ", what));
}

// Returns the Status or Result of `call`, or what it throws as a status.
template <typename Call>
auto Guarded(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const parquet::ParquetStatusException& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  } catch (const std::exception& error) {
    return arrow::Status::Invalid(error.what());
  }
}

}  // namespace bowshot::parquet_format

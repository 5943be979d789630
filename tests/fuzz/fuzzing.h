#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include <arrow/result.h>

namespace bowshot {

// Each target defines this. Errors are a right answer to most inputs; a target aborts when the
// code under test breaks a promise.
void Fuzz(std::string_view input);

inline void Require(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "Broken promise: " << promise << '\n';
  std::abort();
}

inline void Require(const arrow::Status& status) { Require(status.ok(), status.message()); }

template <typename T>
T Require(arrow::Result<T> result) {
  Require(result.status());
  return std::move(result).ValueUnsafe();
}

// Removes the first byte, by which an input chooses among a target's settings.
inline uint8_t TakeByte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace bowshot

// Defined here since each program includes this header once.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  bowshot::Fuzz({data, size});
  return 0;
}

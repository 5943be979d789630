#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/bit_util.h>

#include "connector/postgres/codec/encoder.h"
#include "connector/postgres/codec/wire.h"

namespace bowshot::postgres {

// Where an encoder stands: `type` is that of a column, or of an element or a field within it.
struct EncoderPlace {
  const Type& type;
  std::string_view column;
  const EncodeOptions& options;
};

// Writes the values of one Arrow array at a time. All checks are made in Bind(), a column at a
// time, so that writing, which goes row by row, cannot fail.
class ValueEncoder {
 public:
  explicit ValueEncoder(EncoderPlace place) : place_(place) {}
  virtual ~ValueEncoder() = default;

  arrow::Status Bind(const std::shared_ptr<arrow::Array>& values);

  // The most that writing rows `begin` up to `end` adds.
  virtual int64_t MaxBytes(int64_t begin, int64_t end) const = 0;

  // Writes a length and a value, and returns the position after them. May touch kCursorSlack
  // bytes beyond that.
  char* Write(int64_t row, char* out) const {
    return IsNull(row) ? Store(kNullLength, out) : WriteValue(row, out);
  }

 protected:
  // The array is never an extension array, and lives until the next call.
  virtual arrow::Status Prepare(const std::shared_ptr<arrow::Array>& values) = 0;
  virtual char* WriteValue(int64_t row, char* out) const = 0;

  bool IsNull(int64_t row) const {
    return validity_ != nullptr && !arrow::bit_util::GetBit(validity_, offset_ + row);
  }

  // Fills in the length of a value that began, length included, at `start`.
  static char* Close(char* start, char* end) {
    Store(static_cast<int32_t>(end - start - 4), start);
    return end;
  }

  // Says that the column's type cannot hold the value of a row.
  arrow::Status Refuse(int64_t row) const;

  const EncoderPlace& place() const { return place_; }

 private:
  const EncoderPlace place_;
  std::shared_ptr<arrow::Array> values_;
  const uint8_t* validity_ = nullptr;
  int64_t offset_ = 0;
};

// Each returns null if values of `from` cannot be encoded for the place's type.
std::unique_ptr<ValueEncoder> MakeFixedEncoder(const arrow::DataType& from, EncoderPlace place);
std::unique_ptr<ValueEncoder> MakeBytesEncoder(const arrow::DataType& from, EncoderPlace place);

// Passes on binary values that are already encoded.
std::unique_ptr<ValueEncoder> MakeNativeEncoder(EncoderPlace place);

}  // namespace bowshot::postgres

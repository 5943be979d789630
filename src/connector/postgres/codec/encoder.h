#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/postgres/codec/type.h"

namespace bowshot::postgres {

// Returns the Arrow type in which values of `offered` can be encoded for a column of `type`.
// Text is the answer wherever only the server can read the values.
std::shared_ptr<arrow::DataType> WantedType(const Type& type,
                                            const std::shared_ptr<arrow::DataType>& offered);

struct WriteColumn {
  // Of a WantedType(), or binary that is already encoded and marked with kNativeKey.
  std::shared_ptr<arrow::Field> field;
  // Values of a type without a binary encoding are written as their text.
  Type type;
};

struct EncodeOptions {
  // Has the server read a batch's texts as a type. Returns a binary array of their encodings.
  std::function<arrow::Result<std::shared_ptr<arrow::Array>>(
      const arrow::StringArray& texts, const Type& type, std::string_view column)>
      parse;
  // What to put for a NUL character in text. Without it such text is refused.
  std::optional<std::string> nul_replacement;
  std::function<void(int64_t values)> count_replaced;
};

class ValueEncoder;

// Turns record batches into binary tuples.
class BatchEncoder {
 public:
  // The columns and the options must outlive the encoder.
  static arrow::Result<BatchEncoder> Make(std::span<const WriteColumn> columns,
                                          const EncodeOptions& options);
  BatchEncoder(BatchEncoder&&) noexcept;
  ~BatchEncoder();

  // Takes a batch, and refuses it if the server would round, cut or reject a value.
  arrow::Status Bind(const arrow::RecordBatch& batch);

  // Returns the tuples of rows `begin` up to `end`, valid until the next call.
  std::string_view Encode(int64_t begin, int64_t end);

 private:
  BatchEncoder();

  std::vector<std::unique_ptr<ValueEncoder>> encoders_;
  std::unique_ptr<char[]> buffer_;
  int64_t capacity_ = 0;
};

}  // namespace bowshot::postgres

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// Parses texts straight into the buffers of an array. Reused for array after array. Throws
// std::bad_alloc. Not thread-safe.
class ColumnParser {
 public:
  enum class Forms {
    // All that parse.h reads without loss. A timestamp without a zone is in UTC for a zoned type;
    // one with a zone fits only a zoned type. Binary is \x00ff or 0x00ff.
    kAny,
    // Only those that TypeGuess::Observe() takes for the type, so that 007 is no integer.
    kGuessable,
  };

  // AppendPadded() may read so many bytes past the end of each text.
  static constexpr size_t kPadding = 32;

  // The type is a flat PlainType(). Only NULL fits the null type. UTF-8 is not checked; JSON is.
  static arrow::Result<std::unique_ptr<ColumnParser>> Make(
      const std::shared_ptr<arrow::DataType>& type, Forms forms = Forms::kAny);

  virtual ~ColumnParser() = default;

  // Returns false, and appends nothing, unless the text is exactly a value of the type.
  virtual bool Append(std::string_view text) = 0;
  virtual void AppendNull() = 0;

  // The fast way. A view whose data() is null stands for NULL. Stops before the first text that
  // does not fit, and returns how many were appended.
  virtual size_t AppendPadded(std::span<const std::string_view> texts) = 0;

  // Takes back all values after the first `length`.
  virtual void Truncate(int64_t length) = 0;

  virtual int64_t length() const = 0;
  virtual int64_t bytes() const = 0;

  // Hands over the values and starts again. Fails if they exceed 2 GiB of text.
  virtual arrow::Result<std::shared_ptr<arrow::Array>> Finish() = 0;
};

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/text/text_buffer.h"

namespace bowshot {

// Prints the values of one array, in the forms of print.h. Cheap to make, once for each batch.
class ColumnPrinter {
 public:
  enum class Notation {
    // Text as it is, binary as \x00ff, timestamps as "2024-02-29 08:30:00+00:00", nested values
    // as JSON, and nothing for NULL.
    kText,
    // One JSON value without line breaks. Numbers keep every digit. Maps are objects. NaN, the
    // infinities and all that JSON has no type for are strings; timestamps have T and Z.
    kJson,
  };

  // The type is a PlainType(). The printer must not outlive the array's buffers.
  static arrow::Result<std::unique_ptr<ColumnPrinter>> Make(const arrow::Array& values,
                                                            Notation notation);

  virtual ~ColumnPrinter() = default;

  // Appends the value of a row.
  virtual void Print(int64_t row, TextBuffer& out) const = 0;

  // The bytes that PrintEach() needs at each cursor, or 0 for a type whose values have no bound.
  virtual size_t room() const { return 0; }

  // The fast way, for a printer with room(): writes the rows from `first` on at one cursor each,
  // followed by `after`, and moves the cursors on.
  virtual void PrintEach(int64_t /*first*/, std::span<char*> /*cursors*/, char /*after*/) const {}
};

// Appends UTF-8 text as a JSON string, with its quotes.
void PrintJsonString(std::string_view text, TextBuffer& out);

}  // namespace bowshot

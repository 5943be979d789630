#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/text/text_buffer.h"
#include "format/format.h"

namespace bowshot {

// Prints rows in one text format. Each encoder has its own.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;

  // Turns to another batch, whose columns have PlainType()s. It outlives the calls of Print().
  virtual arrow::Status Start(const arrow::RecordBatch& batch) = 0;

  // Appends from one to a few hundred rows.
  virtual arrow::Status Print(int64_t first, int64_t count, TextBuffer& out) = 0;
};

// A file is `head`, the texts of the calls of Print() with `between` between them, and `tail`.
struct TextLayout {
  std::string head;
  std::string between;
  std::string tail;
  std::function<std::unique_ptr<RowPrinter>()> new_printer;  // Thread-safe.
  // For `bowshot plan`. Without it, each type is "text".
  std::function<std::string(const arrow::DataType&)> type_name;
};

// Takes each offered column as its PlainType(), and reads `--compression-level`. Encoders compress
// their own text, into gzip members or zstd frames that make one valid file when joined.
arrow::Result<std::unique_ptr<FileEncoding>> MakeTextEncoding(TextLayout layout,
                                                              const EncodingRequest& request,
                                                              Context& context);

}  // namespace bowshot

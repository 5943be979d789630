#include "core/text/convert.h"

#include <arrow/array.h>

#include "core/text/column_parser.h"
#include "core/text/column_printer.h"

namespace bowshot {

arrow::Result<std::shared_ptr<arrow::Array>> FormatValues(const arrow::Array& values) {
  ARROW_ASSIGN_OR_RAISE(auto printer, ColumnPrinter::Make(values, ColumnPrinter::Notation::kText));
  ARROW_ASSIGN_OR_RAISE(auto texts, ColumnParser::Make(arrow::utf8()));
  TextBuffer text;
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsNull(row)) {
      texts->AppendNull();
      continue;
    }
    text.clear();
    printer->Print(row, text);
    texts->Append(text.view());
  }
  return texts->Finish();
}

arrow::Result<std::shared_ptr<arrow::Array>> ParseValues(
    const arrow::StringArray& texts, const std::shared_ptr<arrow::DataType>& type) {
  ARROW_ASSIGN_OR_RAISE(auto parser, ColumnParser::Make(type));
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsNull(row) || !parser->Append(texts.GetView(row))) parser->AppendNull();
  }
  return parser->Finish();
}

}  // namespace bowshot

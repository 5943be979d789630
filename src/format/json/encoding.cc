#include "format/json/encoding.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/strings.h"
#include "core/text/column_printer.h"
#include "core/types.h"
#include "format/text/text_encoding.h"

namespace bowshot::json {
namespace {

// The text around the values of a row: before the first, between each two, and after the last.
using Frame = std::vector<std::string>;

class ObjectPrinter final : public RowPrinter {
 public:
  ObjectPrinter(Frame frame, std::string between)
      : frame_(std::move(frame)), between_(std::move(between)) {}

  arrow::Status Start(const arrow::RecordBatch& batch) override {
    columns_.clear();
    for (const auto& column : batch.columns()) {
      ARROW_ASSIGN_OR_RAISE(columns_.emplace_back(),
                            ColumnPrinter::Make(*column, ColumnPrinter::Notation::kJson));
    }
    return arrow::Status::OK();
  }

  arrow::Status Print(int64_t first, int64_t count, TextBuffer& out) override {
    for (int64_t row = first; row < first + count; ++row) {
      if (row > first) out.Append(between_);
      for (size_t i = 0; i < columns_.size(); ++i) {
        out.Append(frame_[i]);
        columns_[i]->Print(row, out);
      }
      out.Append(frame_.back());
    }
    return arrow::Status::OK();
  }

 private:
  const Frame frame_;
  const std::string between_;
  std::vector<std::unique_ptr<ColumnPrinter>> columns_;
};

arrow::Result<Frame> FrameOf(const arrow::Schema& schema, std::string_view after_row) {
  Frame frame;
  std::set<std::string_view> names;
  for (const auto& field : schema.fields()) {
    if (!names.insert(field->name()).second) {
      return arrow::Status::Invalid("two columns are named ", Quote(field->name()),
                                    ", and readers of JSON keep only one. Rename one in the query");
    }
    TextBuffer text;
    text.Append(frame.empty() ? '{' : ',');
    PrintJsonString(field->name(), text);
    text.Append(':');
    frame.emplace_back(text.view());
  }
  frame.push_back((frame.empty() ? "{}" : "}") + std::string(after_row));
  return frame;
}

std::string TypeName(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (IsJson(type)) return "any";
  if (id == arrow::Type::NA) return "null";
  if (id == arrow::Type::BOOL) return "boolean";
  if (id == arrow::Type::LIST) return "array";
  if (id == arrow::Type::STRUCT || id == arrow::Type::MAP) return "object";
  return arrow::is_numeric(id) || arrow::is_decimal(id) ? "number" : "string";
}

arrow::Result<std::unique_ptr<FileEncoding>> Encode(TextLayout layout, std::string_view after_row,
                                                    const EncodingRequest& request,
                                                    Context& context) {
  ARROW_ASSIGN_OR_RAISE(Frame frame, FrameOf(*request.offered, after_row));
  layout.new_printer = [frame = std::move(frame), between = layout.between] {
    return std::make_unique<ObjectPrinter>(frame, between);
  };
  layout.type_name = TypeName;
  return MakeTextEncoding(std::move(layout), request, context);
}

}  // namespace

arrow::Result<std::unique_ptr<FileEncoding>> EncodeLines(const EncodingRequest& request,
                                                         Context& context) {
  return Encode({}, "\n", request, context);
}

arrow::Result<std::unique_ptr<FileEncoding>> EncodeArray(const EncodingRequest& request,
                                                         Context& context) {
  return Encode({.head = "[\n", .between = ",\n", .tail = "\n]\n"}, "", request, context);
}

}  // namespace bowshot::json

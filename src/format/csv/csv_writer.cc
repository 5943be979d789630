#include "format/csv/csv_writer.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/strings.h"
#include "core/text/column_printer.h"
#include "core/text/convert.h"
#include "core/text/parse.h"
#include "format/csv/byte_marks.h"
#include "format/csv/csv_options.h"
#include "format/csv/vector_scan.h"
#include "format/text/text_encoding.h"

namespace bowshot::csv {
namespace {

// Whether a spreadsheet could run the text. Some skip white space first, or take the full-width
// forms of the signs.
bool MayBeFormula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text = Trim(text);
  if (text.starts_with('-') && text::Numeral::Scan(text)) return false;
  constexpr std::string_view kSigns[] = {"=",      "+",      "-",      "@",
                                         "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  return std::ranges::any_of(kSigns,
                             [text](std::string_view sign) { return text.starts_with(sign); });
}

// Prints column by column, so that a loop sees values of one type. Each row of a run grows in a
// slot of its own, and the slots are joined at the end.
class CsvPrinter final : public RowPrinter {
 public:
  explicit CsvPrinter(WriteOptions options)
      : options_(std::move(options)),
        careful_(!options_.null.empty() || options_.spreadsheet ||
                 std::string_view(" +-.:\\").find(options_.delimiter) != std::string_view::npos) {}

  arrow::Status Start(const arrow::RecordBatch& batch) override {
    columns_.clear();
    fixed_room_ = TextBuffer::kSlack;
    for (std::shared_ptr<arrow::Array> values : batch.columns()) {
      Column& column = columns_.emplace_back();
      ARROW_ASSIGN_OR_RAISE(column.printer,
                            ColumnPrinter::Make(*values, ColumnPrinter::Notation::kText));
      column.always_quoted = options_.spreadsheet && column.printer->room() == 0;
      if (column.printer->room() > 0 && !careful_) {
        fixed_room_ += column.printer->room() + 1;
        continue;
      }
      if (values->type()->storage_id() != arrow::Type::STRING) {
        ARROW_ASSIGN_OR_RAISE(values, FormatValues(*values));
      } else if (values->type_id() == arrow::Type::EXTENSION) {
        values = static_cast<const arrow::ExtensionArray&>(*values).storage();
      }
      column.texts = std::static_pointer_cast<arrow::StringArray>(values);
      fixed_room_ += std::string_view("\"'\",").size() + options_.null.size();
    }
    return arrow::Status::OK();
  }

  arrow::Status Print(int64_t first, int64_t count, TextBuffer& out) override {
    for (int64_t done = 0; done < count; done += kRunRows) {
      PrintRun(first + done, std::min(kRunRows, count - done), out);
    }
    return arrow::Status::OK();
  }

 private:
  static constexpr int64_t kRunRows = 64;  // Their slots stay in the first-level cache.

  struct Column {
    std::unique_ptr<ColumnPrinter> printer;
    std::shared_ptr<arrow::StringArray> texts;  // For a column that may need quotes.
    bool always_quoted = false;
  };

  void PrintRun(int64_t first, int64_t count, TextBuffer& out) {
    const std::span cursors(cursors_.data(), count);
    LayOutSlots(first, count);
    for (const Column& column : columns_) {
      if (column.texts) {
        PrintTexts(column, first, cursors);
      } else {
        column.printer->PrintEach(first, cursors, options_.delimiter);
      }
    }
    for (int64_t row = 0; row < count; ++row) {
      out.Append({starts_[row], cursors[row] - 1});
      if (options_.spreadsheet) out.Append('\r');
      out.Append('\n');
    }
  }

  void LayOutSlots(int64_t first, int64_t count) {
    std::array<size_t, kRunRows> sizes;
    sizes.fill(fixed_room_);
    for (const Column& column : columns_) {
      if (!column.texts) continue;
      const int32_t* const offsets = column.texts->raw_value_offsets() + first;
      for (int64_t row = 0; row < count; ++row)
        sizes[row] += 2 * static_cast<size_t>(offsets[row + 1] - offsets[row]);
    }
    char* slot = slots_.Reserve(std::accumulate(sizes.begin(), sizes.begin() + count, size_t{0}));
    for (int64_t row = 0; row < count; slot += sizes[row++]) starts_[row] = cursors_[row] = slot;
  }

  // Returns the texts of the rows, end to end, with slack after them.
  std::string_view PaddedTexts(const arrow::StringArray& texts, int64_t first, int64_t count) {
    const size_t begin = texts.value_offset(first);
    const size_t end = texts.value_offset(first + count);
    const std::string_view all = texts.value_data() ? std::string_view(*texts.value_data()) : "";
    if (end + TextBuffer::kSlack <= all.size()) return all.substr(begin, end - begin);
    last_texts_.clear();
    last_texts_.Append(all.substr(begin, end - begin));
    return last_texts_.view();
  }

  void PrintTexts(const Column& column, int64_t first, std::span<char*> cursors) {
    const arrow::StringArray& texts = *column.texts;
    const std::string_view text = PaddedTexts(texts, first, std::ssize(cursors));
    const bool any_special = MarkSpecialBytes(text, options_.delimiter, special_, quotes_);
    const bool all_usual =
        !any_special && !careful_ && columns_.size() > 1 && texts.null_count() == 0;
    const int32_t* const offsets = texts.raw_value_offsets() + first;
    const int32_t base = offsets[0];
    const char delimiter = options_.delimiter;
    for (size_t row = 0; row < cursors.size(); ++row) {
      const size_t begin = offsets[row] - base;
      const size_t size = offsets[row + 1] - offsets[row];
      char* out = cursors[row];
      if (all_usual && (size | 2) != 2) {  // Only the sizes 0 and 2 can need quotes now.
        out = CopyLoosely(text.data() + begin, size, out);
      } else if (texts.IsNull(first + static_cast<int64_t>(row))) {
        out = std::ranges::copy(options_.null, out).out;
      } else {
        out = PrintText(text, begin, begin + size, column.always_quoted, out);
      }
      *out = delimiter;
      cursors[row] = out + 1;
    }
  }

  // In a file of one column, no delimiter shows a reader which one is meant.
  bool SuggestsColumns(std::string_view value) const {
    return columns_.size() == 1 && value.find_first_of(kUsualDelimiters) != std::string_view::npos;
  }

  char* PrintText(std::string_view text, size_t begin, size_t end, bool always_quoted,
                  char* out) const {
    const std::string_view value(text.data() + begin, end - begin);
    // Postgres takes a line of \. for the end of the data.
    const bool quoted = always_quoted | value.empty() | special_.Any(begin, end) |
                        (value == "\\.") | (careful_ && value == options_.null) |
                        SuggestsColumns(value);
    *out = '"';
    out += quoted;
    if (options_.spreadsheet && MayBeFormula(value)) *out++ = '\'';
    quotes_.ForEach(begin, end, [&](size_t quote) {
      out = CopyLoosely(text.data() + begin, quote + 1 - begin, out);
      begin = quote;
    });
    out = CopyLoosely(text.data() + begin, end - begin, out);
    *out = '"';
    return out + quoted;
  }

  const WriteOptions options_;
  const bool careful_;  // Values of any type may need quotes or a guard.
  std::vector<Column> columns_;
  size_t fixed_room_ = 0;  // What a slot needs besides twice the bytes of its texts.

  TextBuffer slots_;
  std::array<char*, kRunRows> starts_{};
  std::array<char*, kRunRows> cursors_{};
  TextBuffer last_texts_;
  ByteMarks special_;
  ByteMarks quotes_;
};

std::string Head(const arrow::Schema& schema, const WriteOptions& options) {
  // Without the mark, Excel does not read UTF-8.
  std::string mark = options.spreadsheet ? "\xef\xbb\xbf" : "";
  if (!options.header) return mark;
  std::vector<std::string> names = schema.field_names();
  for (std::string& name : names) {
    if (options.spreadsheet && MayBeFormula(name)) name.insert(0, "'");
    if (NameNeedsQuotes(name) || name.find(options.delimiter) != std::string::npos)
      name = Quote(name);
  }
  return mark + Join(names, {&options.delimiter, 1}) + (options.spreadsheet ? "\r\n" : "\n");
}

}  // namespace

arrow::Result<std::unique_ptr<FileEncoding>> MakeEncoding(char usual_delimiter,
                                                          const EncodingRequest& request,
                                                          Context& context) {
  ARROW_ASSIGN_OR_RAISE(const auto options, WriteOptions::Of(context.options(), usual_delimiter));
  if (request.offered->num_fields() == 0) {
    return arrow::Status::Invalid("a table without columns cannot be written as CSV");
  }
  TextLayout layout{.head = Head(*request.offered, options),
                    .new_printer = [options] { return std::make_unique<CsvPrinter>(options); }};
  return MakeTextEncoding(std::move(layout), request, context);
}

}  // namespace bowshot::csv

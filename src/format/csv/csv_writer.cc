#include "format/csv/csv_writer.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/strings.h"
#include "core/text/column_printer.h"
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
  constexpr std::string_view kSigns[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  return std::ranges::any_of(kSigns, [text](std::string_view sign) { return text.starts_with(sign); });
}

// Whether a value of the type can be empty, or hold any letter.
bool IsFreeText(const arrow::DataType& type) {
  return type.storage_id() == arrow::Type::STRING || arrow::is_nested(type.id());
}

// Prints the cells of each column in a loop of its own, and then deals them into rows.
class CsvPrinter final : public RowPrinter {
 public:
  explicit CsvPrinter(WriteOptions options)
      : options_(std::move(options)),
        careful_(!options_.null.empty() || options_.spreadsheet ||
                 std::string_view(" +-.:\\").find(options_.delimiter) != std::string_view::npos) {}

  arrow::Status Start(const arrow::RecordBatch& batch) override {
    columns_ = batch.columns();
    printers_.clear();
    for (const auto& values : columns_) {
      ARROW_ASSIGN_OR_RAISE(printers_.emplace_back(), ColumnPrinter::Make(*values, ColumnPrinter::Notation::kText));
    }
    return arrow::Status::OK();
  }

  arrow::Status Print(int64_t first, int64_t count, TextBuffer& out) override {
    cells_.clear();
    ends_.resize(1 + columns_.size() * count);
    for (size_t column = 0; column < columns_.size(); ++column) {
      size_t* const ends = &ends_[1 + column * count];
      if (careful_ || IsFreeText(*columns_[column]->type())) {
        PrintUnquoted(column, first, count);
        AddQuotes(*columns_[column], first, count, ends);
      } else {
        printers_[column]->PrintRows(first, count, cells_, ends);
      }
    }
    Deal(count, out);
    return arrow::Status::OK();
  }

 private:
  void PrintUnquoted(size_t column, int64_t first, int64_t count) {
    unquoted_.clear();
    unquoted_ends_.resize(1 + count);
    printers_[column]->PrintRows(first, count, unquoted_, &unquoted_ends_[1]);
  }

  // Moves the unquoted values into cells.
  void AddQuotes(const arrow::Array& values, int64_t first, int64_t count, size_t* ends) {
    const char* const text = unquoted_.Reserve(0) - unquoted_.size();
    MarkSpecialBytes(unquoted_.view(), options_.delimiter, special_, quotes_);
    const bool always = options_.spreadsheet && IsFreeText(*values.type());
    char* out = cells_.Reserve(2 * unquoted_.size() + count * (3 + options_.null.size()));
    const char* const cells = cells_.data();
    for (int64_t i = 0; i < count; ++i) {
      const size_t begin = unquoted_ends_[i];
      const size_t end = unquoted_ends_[i + 1];
      const std::string_view value(text + begin, end - begin);
      if (value.empty() && values.IsNull(first + i)) {
        out = std::ranges::copy(options_.null, out).out;
      } else {
        // Postgres takes a line of \. for the end of the data.
        const bool quoted = always | value.empty() | special_.Any(begin, end) | (value == "\\.") |
                            (careful_ && value == options_.null);
        *out = '"';
        out += quoted;
        if (options_.spreadsheet && MayBeFormula(value)) *out++ = '\'';
        out = CopyDoublingQuotes(text, begin, end, out);
        *out = '"';
        out += quoted;
      }
      ends[i] = out - cells;
    }
    cells_.Commit(out);
  }

  char* CopyDoublingQuotes(const char* text, size_t begin, size_t end, char* out) const {
    quotes_.ForEach(begin, end, [&](size_t quote) {
      out = CopyLoosely(text + begin, quote + 1 - begin, out);
      begin = quote;
    });
    return CopyLoosely(text + begin, end - begin, out);
  }

  void Deal(size_t count, TextBuffer& rows) {
    const char* const cells = cells_.Reserve(0) - cells_.size();
    const size_t* const ends = ends_.data();
    const size_t cell_count = ends_.size() - 1;
    const char delimiter = options_.delimiter;
    char* out = rows.Reserve(cells_.size() + cell_count + count);
    for (size_t row = 0; row < count; ++row) {
      for (size_t cell = row; cell < cell_count; cell += count) {
        out = CopyLoosely(cells + ends[cell], ends[cell + 1] - ends[cell], out);
        *out++ = delimiter;
      }
      if (options_.spreadsheet) out++[-1] = '\r';
      out[-1] = '\n';
    }
    rows.Commit(out);
  }

  const WriteOptions options_;
  // Values of any type may need quotes or a guard.
  const bool careful_;
  arrow::ArrayVector columns_;
  std::vector<std::unique_ptr<ColumnPrinter>> printers_;

  // In each pair the texts lie end to end, column after column, and the first end is 0.
  TextBuffer cells_;
  std::vector<size_t> ends_;
  TextBuffer unquoted_;
  std::vector<size_t> unquoted_ends_;
  ByteMarks special_;
  ByteMarks quotes_;
};

std::string Head(const arrow::Schema& schema, const WriteOptions& options) {
  // Without the mark, Excel does not read UTF-8.
  const std::string mark = options.spreadsheet ? "\xef\xbb\xbf" : "";
  if (!options.header) return mark;
  std::vector<std::string> names = schema.field_names();
  for (std::string& name : names) {
    if (options.spreadsheet && MayBeFormula(name)) name.insert(0, "'");
    if (NameNeedsQuotes(name) || name.find(options.delimiter) != std::string::npos) name = Quote(name);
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

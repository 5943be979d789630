#include "connector/mysql/load_data.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "connector/mysql/dialect.h"
#include "core/strings.h"
#include "core/text/column_printer.h"
#include "core/text/print.h"

namespace bowshot::mysql {
namespace {

bool NeedsEscape(char c) { return c == '\\' || c == '\t' || c == '\n'; }

void PrintEscaped(std::string_view text, TextBuffer& out) {
  // Written without an early exit, so that it is vectorised.
  unsigned char any = 0;
  for (const char c : text) any |= static_cast<unsigned char>(NeedsEscape(c));
  if (any == 0) return out.Append(text);
  char* end = out.Reserve(2 * text.size());
  for (const char c : text) {
    if (NeedsEscape(c)) *end++ = '\\';
    *end++ = c == '\t' ? 't' : c == '\n' ? 'n' : c;
  }
  out.Commit(end);
}

void PrintHex(std::string_view bytes, TextBuffer& out) {
  out.Commit(text::PrintHex(bytes, out.Reserve(2 * bytes.size())));
}

struct Column {
  void Print(int64_t row, TextBuffer& out) const {
    if (may_have_nulls && values->IsNull(row)) {
      out.Append("\\N");
    } else if (printer != nullptr) {
      printer->Print(row, out);
    } else if (values->type_id() == arrow::Type::STRING) {
      PrintEscaped(static_cast<const arrow::StringArray&>(*values).GetView(row), out);
    } else if (values->type_id() == arrow::Type::BINARY) {
      PrintHex(static_cast<const arrow::BinaryArray&>(*values).GetView(row), out);
    } else {
      PrintHex(static_cast<const arrow::FixedSizeBinaryArray&>(*values).GetView(row), out);
    }
  }

  std::shared_ptr<arrow::Array> values;
  bool may_have_nulls = false;
  std::unique_ptr<ColumnPrinter> printer;  // Null for text and bytes.
};

}  // namespace

std::string LoadDataStatement(const std::string& table, const std::vector<ResultColumn>& columns) {
  std::vector<std::string> targets;
  std::vector<std::string> assignments;
  for (const auto& [name, type] : columns) {
    // Bytes are not UTF-8, and the text of a number means something else to BIT and YEAR.
    const bool as_number = type.family == Family::kBit || type.family == Family::kYear;
    if (type.family != Family::kBytes && !as_number) {
      targets.push_back(Quote(name, '`'));
      continue;
    }
    targets.push_back("@v" + std::to_string(targets.size()));
    assignments.push_back(sql::Fill(as_number ? "{c} = CAST({v} AS UNSIGNED)" : "{c} = UNHEX({v})",
                                    {{"c", Quote(name, '`')}, {"v", targets.back()}}));
  }
  return "LOAD DATA LOCAL INFILE 'bowshot' INTO TABLE " + table + " CHARACTER SET utf8mb4 (" +
         Join(targets, ", ") + ")" + (assignments.empty() ? "" : " SET " + Join(assignments, ", "));
}

arrow::Status PrintLoadRows(const arrow::RecordBatch& batch, TextBuffer& out) {
  std::vector<Column> columns(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    Column& column = columns[i];
    ARROW_ASSIGN_OR_RAISE(column.values, Printable(*batch.column(i)));
    column.may_have_nulls = column.values->null_count() > 0;
    const arrow::Type::type id = column.values->type_id();
    if (arrow::is_base_binary_like(id) || id == arrow::Type::FIXED_SIZE_BINARY) continue;
    ARROW_ASSIGN_OR_RAISE(column.printer,
                          ColumnPrinter::Make(*column.values, ColumnPrinter::Notation::kText));
  }
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    for (const Column& column : columns) {
      column.Print(row, out);
      out.Append(&column == &columns.back() ? '\n' : '\t');
    }
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::mysql

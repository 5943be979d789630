#include "format/csv/batch_parser.h"

#include <string>
#include <utility>
#include <vector>

#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/error.h"
#include "core/text/column_parser.h"
#include "format/csv/row_reader.h"

namespace bowshot::csv {
namespace {

static_assert(ColumnParser::kPadding <= TextBuffer::kSlack);

// Parses each run of rows column by column, so that a loop sees values of one type.
class BatchParser final : public BatchReader {
 public:
  BatchParser(const Table& table, TextReader reader)
      : table_(table), context_(table.file->context()), rows_(std::move(reader), table.layout) {}

  arrow::Status MakeParsers() {
    for (const Column& column : table_.columns) {
      const auto forms =
          column.declared ? ColumnParser::Forms::kAny : ColumnParser::Forms::kGuessable;
      ARROW_ASSIGN_OR_RAISE(parsers_.emplace_back(), ColumnParser::Make(column.type, forms));
    }
    return arrow::Status::OK();
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    while (!ended_ && Bytes() < context_.batch_bytes()) {
      ARROW_ASSIGN_OR_RAISE(const bool more, rows_.Next());
      ended_ = !more;
      if (ended_) ReportEmptyRows();
      if (more) ARROW_RETURN_NOT_OK(ParseRun());
    }
    if (length_ == 0) return nullptr;
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < parsers_.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(auto array, parsers_[i]->Finish());
      if (!table_.columns[i].hidden()) arrays.push_back(std::move(array));
    }
    return arrow::RecordBatch::Make(table_.schema, std::exchange(length_, 0), std::move(arrays));
  }

 private:
  int64_t Bytes() const {
    int64_t bytes = length_;  // So that a batch without columns ends too.
    for (const auto& parser : parsers_) bytes += parser->bytes();
    return bytes;
  }

  // A row with a bad value is known only when its column has had its turn. The run is then taken
  // back and parsed once more without all such rows.
  arrow::Status ParseRun() {
    const size_t before = rows_.rows().size();
    for (size_t i = 0; i < parsers_.size(); ++i) {
      ARROW_RETURN_NOT_OK(ParseColumn(table_.columns[i], *parsers_[i]));
    }
    ARROW_RETURN_NOT_OK(rows_.DropBad());
    if (rows_.rows().size() == before) {
      length_ += static_cast<int64_t>(before);
      return arrow::Status::OK();
    }
    for (const auto& parser : parsers_) parser->Truncate(length_);
    return ParseRun();
  }

  arrow::Status ParseColumn(const Column& column, ColumnParser& parser) {
    const NullRule nulls = column.type->id() == arrow::Type::STRING
                               ? NullRule{table_.options.nulls}
                               : NullsUnlessText(column, table_.layout, table_.options);
    const std::span written = fields_.Read(rows_.index(), rows_.rows(), column.position, nulls);
    const std::span plain =
        column.spelling == Spelling::kPlain ? written : Respelled(written, column.spelling);
    for (size_t done = parser.AppendPadded(plain); done < plain.size();
         done += parser.AppendPadded(plain.subspan(done))) {
      ARROW_RETURN_NOT_OK(Misfit(column, rows_.rows()[done], written[done]));
      parser.AppendNull();
      ++done;
    }
    return arrow::Status::OK();
  }

  // A value in another spelling becomes the empty text, which fits no type that has spellings.
  std::span<std::string_view> Respelled(std::span<const std::string_view> values,
                                        Spelling spelling) {
    size_t room = 1;
    for (const std::string_view value : values) room += value.size() + kRespellingGrowth;
    respelled_.clear();
    respelled_.Reserve(room);  // So that it never moves.
    const std::string_view misfit = respelled_.view();
    plain_.clear();
    for (const std::string_view value : values) {
      const auto plain = Respell(value, spelling, table_.options.dates.has_value(), respelled_);
      plain_.push_back(plain ? plain->text : value.data() == nullptr ? value : misfit);
    }
    return plain_;
  }

  arrow::Status Misfit(const Column& column, RowReader::Row row, std::string_view value) {
    const std::string type = column.type->ToString();
    if (!column.declared) {
      const arrow::Status miss =
          Refusal(column.name, value, "does not fit the guessed type " + type, "");
      return GuessMissed(table_.file->name() + ": " + miss.message());
    }
    rows_.MarkBad(row, Refusal(column.name, value, "is not exactly of the type " + type,
                               "Change --columns, or say how values are written with --null, "
                               "--decimal-mark or --date-order")
                           .message());
    return arrow::Status::OK();
  }

  void ReportEmptyRows() {
    if (rows_.empty_rows() == 0 || table_.layout.names.size() == 1) return;
    if (table_.layout.skip_empty_rows) context_.Count("empty rows skipped", rows_.empty_rows());
    if (table_.options.skip_empty_rows) return;
    context_.Notice(table_.layout.skip_empty_rows ? "rows of bare delimiters are skipped. To keep "
                                                    "them as rows of NULLs, use --empty-rows keep"
                                                  : "rows of bare delimiters are kept as rows of "
                                                    "NULLs. To skip them, use --empty-rows skip");
  }

  const Table& table_;
  Context& context_;
  RowReader rows_;
  FieldReader fields_;
  TextBuffer respelled_;
  std::vector<std::string_view> plain_;
  std::vector<std::unique_ptr<ColumnParser>> parsers_;
  int64_t length_ = 0;
  bool ended_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<BatchReader>> ParseBatches(const Table& table, TextReader reader) {
  auto parser = std::make_unique<BatchParser>(table, std::move(reader));
  ARROW_RETURN_NOT_OK(parser->MakeParsers());
  return parser;
}

}  // namespace bowshot::csv

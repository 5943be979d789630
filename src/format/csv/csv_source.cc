// A line break may lie inside quotes, so only reading from the top can tell where rows begin.
// Splits begin at guessed row starts instead, and the guesses prove each other: a split that
// begins with a row and ends outside quotes ends with a row, so the next begins with one. Where a
// guess is wrong, the split before it ends in an open quote, and the one after it may see any
// fault. So each error is held against a scan from the top, and if the cuts are to blame, the
// run starts over with cuts from that scan.

#include "format/csv/csv_source.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/context.h"
#include "core/error.h"
#include "core/parallel.h"
#include "format/csv/batch_parser.h"
#include "format/csv/row_reader.h"
#include "format/csv/table.h"

namespace bowshot::csv {
namespace {

using Guesses = std::vector<ColumnGuess>;
using Purpose = TextFile::Purpose;

// Hands a reader's error to `explain`, which returns the one to report.
class ExplainingReader final : public BatchReader {
 public:
  using Explain = std::function<arrow::Status(arrow::Status)>;

  ExplainingReader(std::unique_ptr<BatchReader> reader, Explain explain)
      : reader_(std::move(reader)), explain_(std::move(explain)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    auto batch = reader_->Next();
    return batch.ok() ? std::move(batch) : explain_(batch.status());
  }

 private:
  const std::unique_ptr<BatchReader> reader_;
  const Explain explain_;
};

// A target that was written without a header has the columns that its job expects.
void NameColumns(const ReadRequest& request, Layout& layout) {
  const arrow::FieldVector& expected =
      request.existing.empty() ? request.declared : request.existing;
  if (!layout.names.empty() && layout.names.size() != expected.size()) return;
  layout.names = arrow::Schema(expected).field_names();
  layout.named = layout.least_width = expected.size();
}

class CsvSource final : public Source {
 public:
  CsvSource(std::unique_ptr<TextFile> file, ReadOptions options)
      : table_{std::move(file), std::move(options)}, file_(*table_.file) {}

  arrow::Status Sample(const ReadRequest& request) {
    ARROW_ASSIGN_OR_RAISE(TextReader reader, file_.Look());
    ARROW_ASSIGN_OR_RAISE(table_.layout, ReadLayout(file_, table_.options, reader));
    if (request.written && table_.options.header == false) NameColumns(request, table_.layout);
    table_.columns = SelectColumns(table_.layout, table_.options, request);

    RowReader rows(std::move(reader), table_.layout);
    Guesses guesses = NewGuesses();
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Observe(rows, TextFile::kSampleBytes, guesses));
    saw_all_ = rows.ended();
    const Verdict verdict = Decide(guesses);
    expansion_ = Expansion(count, rows.end_offset() - table_.layout.begin);
    splits_ = file_.Cut(table_.layout.begin, expansion_);
    cuts_guessed_ = splits_.size() > 1;
    // A later value may settle what the sample leaves open.
    return verdict.ambiguity && !saw_all_ ? SurveyAll() : Announce(verdict);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return table_.schema; }

  SourceTraits traits() const override {
    const bool types_guessed = !saw_all_ && std::ranges::any_of(table_.columns, &Column::may_miss);
    return {.ordered = true,
            .guessed = types_guessed || cuts_guessed_,
            .lanes = {.bulk = "CSV parser"}};
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    return ReadPlan{splits_};
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    ARROW_ASSIGN_OR_RAISE(TextReader text, Read(split, Purpose::kCopy));
    const std::vector edges = {text.offset(), text.end()};
    ARROW_ASSIGN_OR_RAISE(auto reader, ParseBatches(table_, std::move(text)));
    return std::make_unique<ExplainingReader>(
        std::move(reader),
        [this, edges](const arrow::Status& error) { return Explain(error, edges); });
  }

  arrow::Status Survey() override { return traits().guessed ? SurveyAll() : arrow::Status::OK(); }

 private:
  arrow::Status SurveyAll() {
    ARROW_ASSIGN_OR_RAISE(auto guesses, ObserveSplits());
    if (!guesses) {
      ARROW_RETURN_NOT_OK(CutExactly());
      ARROW_ASSIGN_OR_RAISE(guesses, ObserveSplits());
    }
    saw_all_ = true;
    cuts_guessed_ = false;
    return Announce(Decide(*guesses));
  }

  arrow::Result<TextReader> Read(const Split& split, Purpose purpose) {
    return file_.Read(split, purpose, [this](std::string_view text) {
      return GuessRowStart(text, table_.layout.dialect);
    });
  }

  Guesses NewGuesses() const {
    Guesses guesses;
    for (const Column& column : table_.columns)
      guesses.emplace_back(table_.options, column.declared != nullptr);
    return guesses;
  }

  // Shows the guesses the rows up to about the offset `end`, and returns their number.
  arrow::Result<int64_t> Observe(RowReader& rows, int64_t end, Guesses& guesses) const {
    FieldReader fields;
    int64_t count = 0;
    const std::function offset_of = [&rows](size_t row) { return rows.OffsetOf(rows.rows()[row]); };
    while (count == 0 || rows.end_offset() < end) {
      ARROW_ASSIGN_OR_RAISE(const bool more, rows.Next());
      if (!more) break;
      count += std::ssize(rows.index().rows());
      for (size_t i = 0; i < guesses.size(); ++i) {
        const Column& column = table_.columns[i];
        if (!column.observed || guesses[i].settled()) continue;
        const NullRule nulls = NullsUnlessText(column, table_.layout, table_.options);
        guesses[i].Observe(fields.Read(rows.index(), rows.rows(), column.position, nulls),
                           offset_of);
      }
    }
    return count;
  }

  // Returns nothing if there was a fault that guessed cuts may be to blame for.
  arrow::Result<std::optional<Guesses>> ObserveSplits() {
    std::mutex mutex;
    Guesses merged = NewGuesses();
    std::atomic<bool> doubted = false;
    const auto observe = [&](const Split& split) {
      ARROW_ASSIGN_OR_RAISE(TextReader text, Read(split, Purpose::kLook));
      RowReader rows(std::move(text), table_.layout);
      Guesses guesses = NewGuesses();
      ARROW_RETURN_NOT_OK(Observe(rows, TextFile::kEnd, guesses));
      const std::lock_guard lock(mutex);
      for (size_t i = 0; i < merged.size(); ++i) merged[i].Merge(guesses[i]);
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(ParallelFor(file_.context(), std::ssize(splits_), [&](int64_t i) {
      arrow::Status status = doubted ? arrow::Status::OK() : observe(splits_[i]);
      if (!cuts_guessed_ || !status.IsInvalid()) return status;
      doubted = true;
      return arrow::Status::OK();
    }));
    return doubted ? std::nullopt : std::optional(std::move(merged));
  }

  Verdict Decide(const Guesses& guesses) {
    Verdict verdict = DecideTypes(guesses, table_.layout, table_.options, table_.columns);
    arrow::FieldVector fields;
    for (const Column& column : table_.columns) {
      if (!column.hidden()) fields.push_back(arrow::field(column.name, column.type));
    }
    table_.schema = arrow::schema(std::move(fields));
    return verdict;
  }

  arrow::Status Announce(const Verdict& verdict) {
    if (verdict.ambiguity) {
      ARROW_ASSIGN_OR_RAISE(TextReader reader, file_.Look(verdict.ambiguity->offset));
      ARROW_ASSIGN_OR_RAISE(const std::string place, reader.Place(reader.view()));
      return arrow::Status::Invalid(place, ": ", verdict.ambiguity->message);
    }
    for (const std::string& notice : verdict.notices) file_.context().Notice(notice);
    return arrow::Status::OK();
  }

  // Estimates the Arrow bytes for each byte of text. Text columns get what the others leave.
  double Expansion(int64_t rows, int64_t bytes) const {
    if (rows == 0) return 1;
    const double row_bytes = static_cast<double>(bytes) / static_cast<double>(rows);
    double fixed = 0;
    double left = row_bytes;
    bool has_text = false;
    for (const Column& column : table_.columns) {
      const int width = column.type->byte_width();
      has_text |= column.type->id() == arrow::Type::STRING;
      fixed += width > 0 ? width : 4;
      left -= width > 0 ? 7 : 1;
    }
    return (fixed + (has_text ? std::max(left, 0.0) : 0)) / row_bytes;
  }

  arrow::Status CutExactly() {
    std::vector<Split> exact;
    ARROW_ASSIGN_OR_RAISE(TextReader text, file_.Look(table_.layout.begin));
    RowReader rows(std::move(text), table_.layout);
    const int64_t step = (file_.size() - table_.layout.begin) / std::ssize(splits_);
    int64_t begin = table_.layout.begin;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const bool more, rows.Next());
      if (!more) break;
      if (rows.end_offset() - begin < step) continue;
      exact.push_back(file_.Between(begin, rows.end_offset(), expansion_));
      begin = rows.end_offset();
    }
    exact.push_back(file_.Between(begin, TextFile::kEnd, expansion_));
    splits_ = std::move(exact);
    cuts_guessed_ = false;
    return arrow::Status::OK();
  }

  // Returns the error of a split with these edges, or GuessMissed() if one is not between rows.
  arrow::Status Explain(const arrow::Status& error, const std::vector<int64_t>& edges) {
    if (!cuts_guessed_ || !error.IsInvalid() || IsGuessMissed(error)) return error;
    ARROW_ASSIGN_OR_RAISE(TextReader text, file_.Look(table_.layout.begin));
    RowReader rows(std::move(text), table_.layout);
    for (const int64_t edge : edges) {
      if (edge == table_.layout.begin || edge >= file_.size()) continue;
      while (rows.end_offset() < edge && !rows.ended()) ARROW_RETURN_NOT_OK(rows.Next());
      const auto begins_there = [&](RowReader::Row row) { return rows.OffsetOf(row) == edge; };
      if (rows.end_offset() != edge && std::ranges::none_of(rows.index().rows(), begins_there)) {
        return GuessMissed(file_.name() + ": a cut fell inside a row");
      }
    }
    return error;
  }

  Table table_;
  TextFile& file_;
  double expansion_ = 1;
  std::vector<Split> splits_;
  bool cuts_guessed_ = false;
  bool saw_all_ = false;
};

arrow::Result<ReadOptions> OptionsFor(char usual_delimiter, const ReadRequest& request,
                                      const Options& options) {
  if (!request.written) return ReadOptions::Of(options, usual_delimiter);
  return WriteOptions::Of(options, usual_delimiter).Map(ReadOptions::Matching);
}

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(char usual_delimiter, const InputFile& file,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto options, OptionsFor(usual_delimiter, request, context.options()));
  ARROW_ASSIGN_OR_RAISE(auto text, TextFile::Open(file, request, context));
  auto source = std::make_unique<CsvSource>(std::move(text), std::move(options));
  ARROW_RETURN_NOT_OK(source->Sample(request));
  return source;
}

}  // namespace bowshot::csv

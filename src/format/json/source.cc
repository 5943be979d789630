#include "format/json/source.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include <arrow/type.h>

#include "core/context.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/source.h"
#include "core/strings.h"
#include "core/types.h"
#include "format/json/batch_reader.h"
#include "format/json/json_limits.h"
#include "format/json/row_reader.h"
#include "format/json/shape.h"
#include "format/json/table.h"
#include "format/text/text_file.h"

namespace bowshot::json {
namespace {

constexpr size_t kRowsAtOnce = 256;

// Shows `shape` the rows for as long as `go_on` says so. Returns whether it has seen all.
template <typename GoOn>
arrow::Result<bool> Observe(RowReader& reader, const TextFile& file, Shape& shape, GoOn go_on) {
  for (Tokens rows; go_on(rows);) {
    ARROW_ASSIGN_OR_RAISE(rows, reader.Next(kRowsAtOnce));
    if (rows.empty()) return true;
    for (const Token* row : rows) shape.Observe(*row);
    ARROW_RETURN_NOT_OK(Within(file.name(), shape.CheckWidth()));
  }
  return false;
}

// Roughly what the values take as Arrow data.
int64_t ArrowBytes(const Token& value) {
  if ((value.kind & Token::kNested) == 0) return 4 + std::max<int64_t>(value.size, 8);
  const int keys = value.kind == Token::kObject ? 1 : 0;
  int64_t bytes = 0;
  for (const Token* inner = value.first(); inner != value.next(); inner = inner[keys].next()) {
    bytes += ArrowBytes(inner[keys]);
  }
  return bytes;
}

// Merges the shapes of splits in their order, which is that of the columns, and as early as it can.
class ShapeMerger {
 public:
  void Add(int64_t split, Shape shape) {
    const std::lock_guard lock(mutex_);
    waiting_.emplace(split, std::move(shape));
    for (; waiting_.contains(next_); ++next_) {
      merged_.Merge(std::move(waiting_.extract(next_).mapped()));
    }
  }

  Shape Take() { return std::move(merged_); }

 private:
  std::mutex mutex_;
  std::map<int64_t, Shape> waiting_;
  int64_t next_ = 0;
  Shape merged_;
};

class JsonSource final : public Source {
 public:
  JsonSource(std::unique_ptr<TextFile> file, int64_t size, ReadRequest request)
      : file_(std::move(file)), size_(size), request_(std::move(request)) {
    if (request_.written) return;
    const Options& options = file_->context().options();
    flatten_depth_ = options.Number(kFlattenDepth).value_or(options.Flag(kFlatten) ? kMaxDepth : 0);
    layout_.parser.wrapper = options.Text(kJsonColumn);
    if (const auto& name = layout_.parser.wrapper) {
      request_.declared.push_back(arrow::field(*name, JsonType()));
    }
    if (const auto path = options.Text(kJsonRows)) layout_.path = SplitList(*path, '.');
    const auto duplicates = options.Text(kDuplicateKeys);
    if (duplicates == "first") layout_.parser.duplicates = ParserOptions::Keep::kFirst;
    if (duplicates == "last") layout_.parser.duplicates = ParserOptions::Keep::kLast;
  }

  arrow::Status Sample() {
    ARROW_ASSIGN_OR_RAISE(TextReader head, file_->Look());
    ARROW_RETURN_NOT_OK(DetectLayout(head, layout_));
    RowReader reader(std::move(head), layout_);
    Shape shape;
    if (const auto& name = layout_.parser.wrapper) shape.Expect(*name);
    int64_t count = 0;
    int64_t arrow_bytes = 0;
    ARROW_ASSIGN_OR_RAISE(seen_all_, Observe(reader, *file_, shape, [&](Tokens rows) {
                            count += std::ssize(rows);
                            for (const Token* row : rows) arrow_bytes += ArrowBytes(*row);
                            return count < 2 || reader.offset() < TextFile::kSampleBytes;
                          }));
    if (count == 0 && reader.skipped_rows()) return FirstFault();
    ARROW_RETURN_NOT_OK(Settle(shape));
    if (count == 1) SuggestRowsOption();
    // Keys that a row lacks take room too.
    arrow_bytes = std::max(arrow_bytes, count * table_.fields * 8);
    expansion_ = static_cast<double>(arrow_bytes) / static_cast<double>(reader.offset() + 1);
    cut_ = file_->seekable() && (layout_.lines || layout_.seam);
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return table_.schema; }

  SourceTraits traits() const override {
    return {.ordered = true,
            .guessed = !seen_all_,
            .open_ended = !seen_all_,
            .lanes = {.bulk = "JSON reader"}};
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    for (const std::string& note : table_.notes) file_->context().Notice(note);
    return ReadPlan{.splits = Splits()};
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    ARROW_ASSIGN_OR_RAISE(auto rows, Read(split, TextFile::Purpose::kCopy));
    const bool unproven = !seen_all_ && layout_.seam && Splits().size() > 1;
    return ReadBatches(std::move(rows), table_, *file_, unproven);
  }

  arrow::Status Survey() override {
    if (seen_all_) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(std::optional<Shape> shape, SurveySplits());
    if (!shape) {
      // Only a reader that comes from the top can tell a wrong cut from a fault of the file.
      cut_ = false;
      ARROW_ASSIGN_OR_RAISE(shape, SurveySplit(Splits().front(), [] { return true; }));
    }
    ARROW_RETURN_NOT_OK(Within(file_->name(), shape->CheckWidth()));
    seen_all_ = true;
    return Settle(*shape);
  }

 private:
  std::vector<Split> Splits() const {
    if (cut_) return file_->Cut(0, expansion_);
    return {file_->Between(0, TextFile::kEnd, expansion_)};
  }

  arrow::Result<std::unique_ptr<RowReader>> Read(const Split& split, TextFile::Purpose purpose) {
    ARROW_ASSIGN_OR_RAISE(TextReader text, file_->Read(split, purpose, [&](std::string_view bytes) {
      return layout_.seam ? layout_.seam->FindRow(bytes) : TextFile::AfterLineFeed(bytes);
    }));
    return std::make_unique<RowReader>(std::move(text), layout_,
                                       cut_ ? std::optional(size_) : std::nullopt);
  }

  arrow::Status Settle(const Shape& shape) {
    return Within(file_->name(), Table::Of(shape, request_, flatten_depth_).Value(&table_));
  }

  // A file without one good row is no JSON at all, whatever is to be done with bad rows.
  arrow::Status FirstFault() {
    ARROW_ASSIGN_OR_RAISE(TextReader text, file_->Look());
    RowReader reader(std::move(text), layout_);
    reader.FailOnBadRow();
    return reader.Next(1).status();
  }

  void SuggestRowsOption() {
    if (!layout_.path.empty() || request_.written) return;
    for (const Member& member : table_.row.members) {
      const arrow::DataType& type = *member.type;
      if (type.id() != arrow::Type::LIST || type.field(0)->type()->id() != arrow::Type::STRUCT) {
        continue;
      }
      table_.notes.push_back(
          "a file holds one object, which is one row. For a row of each element "
          "of its list " +
          Quote(member.key) + ", use --json-rows " + member.key);
      return;
    }
  }

  arrow::Result<Shape> SurveySplit(const Split& split, const std::function<bool()>& go_on) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, Read(split, TextFile::Purpose::kLook));
    Shape shape;
    ARROW_RETURN_NOT_OK(Observe(*reader, *file_, shape, [&](Tokens) { return go_on(); }));
    return shape;
  }

  // Returns nothing if there is only one split, or any fails. Otherwise each has ended between
  // rows, which proves the cuts.
  arrow::Result<std::optional<Shape>> SurveySplits() {
    const std::vector<Split> splits = Splits();
    if (splits.size() == 1) return std::nullopt;
    ShapeMerger merger;
    std::atomic<bool> sound = true;
    ARROW_RETURN_NOT_OK(ParallelFor(file_->context(), std::ssize(splits), [&](int64_t i) {
      if (!sound) return arrow::Status::OK();
      auto shape = SurveySplit(splits[i], [&] { return sound.load(); });
      if (shape.status().IsInvalid()) {
        sound = false;
        return arrow::Status::OK();
      }
      ARROW_RETURN_NOT_OK(shape);
      merger.Add(i, *std::move(shape));
      return arrow::Status::OK();
    }));
    return sound ? std::optional(merger.Take()) : std::nullopt;
  }

  const std::unique_ptr<TextFile> file_;
  const int64_t size_;
  ReadRequest request_;
  int64_t flatten_depth_ = 0;
  Layout layout_;

  Table table_;
  double expansion_ = 1;  // Arrow bytes for each byte of text.
  bool cut_ = false;      // The file may have several splits.
  bool seen_all_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(const InputFile& file, const ReadRequest& request,
                                                  Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto text, TextFile::Open(file, request, context));
  auto source = std::make_unique<JsonSource>(std::move(text), file.size, request);
  ARROW_RETURN_NOT_OK(source->Sample());
  return source;
}

}  // namespace bowshot::json

#include "connector/file/read/member.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/context.h"

namespace bowshot::files {
namespace {

// A file up to this size is not worth cutting up, and has about so many bytes as Arrow data for
// each of its own.
constexpr int64_t kSmallFileBytes = 1 << 20;
constexpr int64_t kUsualGrowth = 3;
constexpr size_t kShapesRemembered = 64;

// Reads splits in turn, and keeps their source alive.
class SplitsReader final : public BatchReader {
 public:
  SplitsReader(std::shared_ptr<Source> source, std::vector<Split> splits)
      : source_(std::move(source)), splits_(std::move(splits)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    while (reader_ || next_ < splits_.size()) {
      if (!reader_) {
        ARROW_ASSIGN_OR_RAISE(reader_, source_->Open(splits_[next_++]));
      }
      ARROW_ASSIGN_OR_RAISE(auto batch, reader_->Next());
      if (batch) return batch;
      reader_.reset();
    }
    return nullptr;
  }

 private:
  const std::shared_ptr<Source> source_;
  const std::vector<Split> splits_;
  size_t next_ = 0;
  std::unique_ptr<BatchReader> reader_;
};

}  // namespace

std::shared_ptr<const Shape> KnownShapes::Find(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const auto known = by_key_.find(key);
  return known == by_key_.end() ? nullptr : known->second;
}

std::shared_ptr<const Shape> KnownShapes::Add(Shape shape, std::optional<std::string> key) {
  const std::lock_guard lock(mutex_);
  // Metadata such as a count of rows may differ from file to file, and only the first file's is
  // used.
  const auto same = [](const auto& a, const auto& b) {
    return a->Equals(b, /*check_metadata=*/true);
  };
  if (latest_ && std::ranges::equal(latest_->schema->fields(), shape.schema->fields(), same)) {
    shape.schema = latest_->schema;
  }
  latest_ = std::make_shared<const Shape>(std::move(shape));
  if (by_key_.size() == kShapesRemembered) by_key_.clear();
  if (key) by_key_.emplace(std::move(*key), latest_);
  return latest_;
}

arrow::Status Member::SettleKind() {
  FileKind& kind = file_.kind;
  const auto wrapped_wrongly = [&] {
    return kind.compression != arrow::Compression::UNCOMPRESSED && !kind.format->outer_compression;
  };
  // The name "a.parquet.gzip" commonly means Parquet's own gzip.
  if (kind.format == nullptr || wrapped_wrongly()) {
    ARROW_ASSIGN_OR_RAISE(kind, KindByContent(file_.input));
  }
  if (given_format_ != nullptr) kind.format = given_format_;
  if (wrapped_wrongly()) {
    return arrow::Status::Invalid(name(), " is a compressed ", kind.format->name,
                                  " file. Decompress it first");
  }
  file_.input.compression = kind.compression;
  return arrow::Status::OK();
}

arrow::Result<ReadPlan> Member::Open() {
  source_.reset();
  ARROW_ASSIGN_OR_RAISE(auto source, file_.kind.format->open(file_.input, *request_, context_));
  const SourceTraits traits = source->traits();
  if (survey_ && (traits.guessed || traits.open_ended)) ARROW_RETURN_NOT_OK(source->Survey());
  ARROW_ASSIGN_OR_RAISE(ReadPlan plan, source->Plan(Lane::kArrow, std::nullopt));
  source_ = std::move(source);
  return plan;
}

arrow::Status Member::Inspect(std::shared_ptr<const ReadRequest> request, bool survey, bool keep,
                              KnownShapes& known) {
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  if (!request_) ARROW_RETURN_NOT_OK(SettleKind());
  request_ = std::move(request);
  survey_ = survey;
  splits_opened_ = 0;

  const bool one_of_many = !keep && !survey && file_.input.size <= kSmallFileBytes;
  auto key = one_of_many ? SchemaKey(*file_.kind.format, file_.input) : std::nullopt;
  shape_ = key ? known.Find(*key) : nullptr;
  unplanned_ = shape_ != nullptr;
  if (unplanned_) {
    splits_ = {{.label = "all rows", .bytes = file_.input.size * kUsualGrowth}};
    return arrow::Status::OK();
  }

  ARROW_ASSIGN_OR_RAISE(ReadPlan plan, Open());
  Shape shape{source_->schema(), source_->traits()};
  if (survey) shape.traits.guessed = shape.traits.open_ended = false;
  shape_ = known.Add(std::move(shape), std::move(key));
  splits_ = std::move(plan.splits);
  // Surveying a large file again would cost far more than keeping it.
  keep_ = keep || (survey && from_text() && splits_.size() > 1);
  if (!keep_) source_.reset();
  return arrow::Status::OK();
}

arrow::Result<std::unique_ptr<BatchReader>> Member::Read(const Split& split) {
  const std::lock_guard lock(mutex_);
  if (!source_) {
    ARROW_ASSIGN_OR_RAISE(ReadPlan plan, Open());
    if (!source_->schema()->Equals(*schema()) ||
        (!unplanned_ && plan.splits.size() != splits_.size())) {
      source_.reset();
      return arrow::Status::IOError(name(), " changed while it was read");
    }
    if (unplanned_)
      return std::make_unique<SplitsReader>(std::move(source_), std::move(plan.splits));
  }
  const bool last = ++splits_opened_ % splits_.size() == 0;
  return std::make_unique<SplitsReader>(last && !keep_ ? std::move(source_) : source_,
                                        std::vector{split});
}

}  // namespace bowshot::files

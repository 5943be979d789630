#include "connector/file/read/member.h"

#include <utility>

#include <arrow/type.h>

#include "core/context.h"

namespace bowshot::files {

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
  ARROW_RETURN_NOT_OK(context_.CheckStop());
  ARROW_ASSIGN_OR_RAISE(auto source, file_.kind.format->open(file_.input, *request_, context_));
  const SourceTraits traits = source->traits();
  if (survey_ && (traits.guessed || traits.open_ended)) ARROW_RETURN_NOT_OK(source->Survey());
  ARROW_ASSIGN_OR_RAISE(ReadPlan plan, source->Plan(Lane::kArrow, std::nullopt));
  source_ = std::move(source);
  return plan;
}

arrow::Status Member::Inspect(std::shared_ptr<const ReadRequest> request, bool survey, bool keep) {
  if (!request_) ARROW_RETURN_NOT_OK(SettleKind());
  request_ = std::move(request);
  survey_ = survey;
  ARROW_ASSIGN_OR_RAISE(ReadPlan plan, Open());
  const SourceTraits traits = source_->traits();
  schema_ = source_->schema();
  splits_ = std::move(plan.splits);
  guessed_ = traits.guessed && !survey;
  open_ended_ = traits.open_ended && !survey;
  lane_ = traits.lanes.bulk;
  splits_opened_ = 0;
  // Surveying a large file again would cost far more than keeping it.
  keep_ = keep || (survey && from_text() && splits_.size() > 1);
  if (!keep_) source_.reset();
  return arrow::Status::OK();
}

void Member::ShareSchema(const std::shared_ptr<arrow::Schema>& other) {
  if (other && schema_->Equals(*other, /*check_metadata=*/true)) schema_ = other;
}

arrow::Result<std::shared_ptr<Source>> Member::SourceForSplit() {
  const std::lock_guard lock(mutex_);
  if (!source_) {
    ARROW_ASSIGN_OR_RAISE(const ReadPlan plan, Open());
    if (plan.splits.size() != splits_.size() || !source_->schema()->Equals(*schema_)) {
      source_.reset();
      return arrow::Status::IOError(name(), " changed while it was read");
    }
  }
  const bool last = ++splits_opened_ % splits_.size() == 0;
  return last && !keep_ ? std::exchange(source_, nullptr) : source_;
}

}  // namespace bowshot::files

#include "connector/file/write/file_target.h"

#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/type.h>

#include "connector/file/formats.h"
#include "connector/file/store/pipes.h"
#include "connector/file/store/scratch.h"
#include "connector/file/write/writers.h"
#include "core/context.h"
#include "core/error.h"
#include "core/source.h"
#include "format/csv/csv.h"

namespace bowshot::files {
namespace {

class FileSink final : public Sink, BlockOutput {
 public:
  FileSink(const FileEncoding& encoding, FileKind kind, std::unique_ptr<Replacement> replacement,
           Context& context)
      : encoding_(encoding), kind_(kind), replacement_(std::move(replacement)), context_(context) {}

  arrow::Status Begin(bool ordered, std::string scratch_folder) {
    ARROW_ASSIGN_OR_RAISE(file_, encoding_.NewFile(replacement_->stream()));
    writers_ = ShareOutput(encoding_, *this, ordered, std::move(scratch_folder), context_);
    return arrow::Status::OK();
  }

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override { return writers_->Open(); }

  arrow::Status Commit(std::span<const Receipt> /*receipts*/, const StagedCheck& check) override {
    ARROW_RETURN_NOT_OK(std::exchange(writers_, nullptr)->Finish());
    ARROW_RETURN_NOT_OK(file_->Finish());
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes, replacement_->stream()->Tell());
    if (check) ARROW_RETURN_NOT_OK(Check(check));
    ARROW_RETURN_NOT_OK(replacement_->Publish());
    context_.Count("bytes written", bytes);
    context_.Count("files written", 1);
    return arrow::Status::OK();
  }

 private:
  arrow::Status Append(BlockEncoder& block, int64_t /*rows*/) override {
    return file_->Append(block);
  }

  arrow::Status Check(const StagedCheck& check) {
    ARROW_ASSIGN_OR_RAISE(InputFile staged, replacement_->Staged());
    staged.compression = kind_.compression;
    const ReadRequest request{.declared = encoding_.schema()->fields(), .written = true};
    ARROW_ASSIGN_OR_RAISE(const auto source, kind_.format->open(staged, request, context_));
    return check(*source);
  }

  const FileEncoding& encoding_;
  const FileKind kind_;
  const std::unique_ptr<Replacement> replacement_;
  Context& context_;
  std::unique_ptr<FileWriter> file_;
  std::unique_ptr<Writers> writers_;
};

class FileTarget final : public Target {
 public:
  FileTarget(Place place, FileKind kind, bool piped, Context& context)
      : place_(std::move(place)), kind_(kind), piped_(piped), context_(context) {}

  TargetTraits traits() const override {
    return {.resource = piped_ ? "" : place_.store->Resource(place_.path),
            .dictionaries = kind_.format->dictionaries,
            .verbatim_except =
                kind_.format->untyped ? std::optional(std::vector<std::string>()) : std::nullopt,
            // Sparing /dev/null a survey keeps it useful for timing and for checking a source.
            .can_discard = !piped_ || (place_.path == "/dev/null" && !context_.job().verify)};
  }

  arrow::Result<std::shared_ptr<arrow::Scalar>> Watermark() override { return nullptr; }

  arrow::Result<Landing> Accept(const std::shared_ptr<arrow::Schema>& offered) override {
    ARROW_ASSIGN_OR_RAISE(encoding_,
                          kind_.format->encode({offered, kind_.compression, piped_}, context_));
    return LandingOf(*encoding_, *kind_.format);
  }

  arrow::Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) override {
    ARROW_ASSIGN_OR_RAISE(auto replacement,
                          piped_ ? WriteToPipe(place_.path, context_)
                                 : place_.store->Replace(place_.path, context_.job().verify));
    auto sink = std::make_unique<FileSink>(*encoding_, kind_, std::move(replacement), context_);
    const Place folder{place_.store, std::string(Parent(place_.path))};
    ARROW_RETURN_NOT_OK(
        sink->Begin(request.ordered, piped_ ? TemporaryFolder() : ScratchFolderFor(folder)));
    return sink;
  }

 private:
  const Place place_;
  const FileKind kind_;
  const bool piped_;
  Context& context_;
  std::unique_ptr<FileEncoding> encoding_;
};

arrow::Status CheckMode(const Job& job, bool piped) {
  const bool adds_rows = job.mode == Mode::kAppend || job.mode == Mode::kSnapshot;
  if (job.mode == Mode::kIncremental || job.mode == Mode::kBackfill || (adds_rows && !piped)) {
    return UsageError(
        "one file can only be replaced whole. To add rows, end the target with / to make it a "
        "folder of parts");
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenFileTarget(Place place, bool piped, Context& context) {
  ARROW_RETURN_NOT_OK(CheckMode(context.job(), piped));
  ARROW_ASSIGN_OR_RAISE(const FileKind kind,
                        KindToWrite(place.path, piped ? &CsvFormat() : nullptr, context.options()));
  return std::make_unique<FileTarget>(std::move(place), kind, piped, context);
}

}  // namespace bowshot::files

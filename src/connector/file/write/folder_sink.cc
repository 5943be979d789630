#include "connector/file/write/folder_sink.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/file/hive.h"
#include "connector/file/read/file_set.h"
#include "connector/file/store/posix.h"
#include "connector/file/write/folder_contents.h"
#include "connector/file/write/partition_writers.h"
#include "core/context.h"

namespace bowshot::files {
namespace {

// Writes rows as parts in the work folder, and collects them.
class Staging {
 public:
  Staging(const FolderLoad& load, Context& context)
      : maker_({load.folder.store, load.folder / kWorkFolder}, *load.encoding, load.limit,
               [this](Part part) { return Collect(std::move(part)); }),
        writers_(load.keys.empty() ? WriteParts(maker_, load.ordered, context)
                                   : WritePartitions(maker_, load.keys, load.ordered, context)) {}

  Writers& writers() { return *writers_; }
  std::vector<Part>& parts() { return parts_; }

  // What the writers have spilled is dropped at once, lest it be written to the disk.
  arrow::Status Finish() { return std::exchange(writers_, nullptr)->Finish(); }

  arrow::Status AddEmptyPart(const std::vector<PartitionKey>& keys) {
    std::string partition;
    for (const PartitionKey& key : keys) {
      partition = JoinPath(partition, PartitionFolder(key.name, std::nullopt));
    }
    PartSeries series(maker_, maker_.NewSeries(), std::move(partition));
    ARROW_RETURN_NOT_OK(series.BeginPart());
    return series.EndPart();
  }

 private:
  arrow::Status Collect(Part part) {
    const std::lock_guard lock(mutex_);
    parts_.push_back(std::move(part));
    return arrow::Status::OK();
  }

  std::mutex mutex_;
  std::vector<Part> parts_;
  PartMaker maker_;
  std::unique_ptr<Writers> writers_;
};

// Keeps from `fresh` the rows that an earlier load has brought. `repeated` gets them, if it is set.
class IncrementalWriter final : public Writer {
 public:
  IncrementalWriter(ArrivalLog& log, std::unique_ptr<Writer> fresh,
                    std::unique_ptr<Writer> repeated, Context& context)
      : log_(log), fresh_(std::move(fresh)), repeated_(std::move(repeated)), context_(context) {}

  arrow::Status BeginSegment(int64_t number) override {
    if (repeated_) ARROW_RETURN_NOT_OK(repeated_->BeginSegment(number));
    return fresh_->BeginSegment(number);
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_ASSIGN_OR_RAISE(const ArrivalLog::Admission rows, log_.Admit(batch));
    if (rows.repeated) context_.Count("rows already present", rows.repeated->num_rows());
    if (rows.repeated && repeated_) ARROW_RETURN_NOT_OK(repeated_->Write(rows.repeated));
    return rows.fresh ? fresh_->Write(rows.fresh) : arrow::Status::OK();
  }

  arrow::Status EndSegment() override {
    if (repeated_) ARROW_RETURN_NOT_OK(repeated_->EndSegment());
    return fresh_->EndSegment();
  }

  arrow::Result<Receipt> Finish() override {
    if (repeated_) ARROW_RETURN_NOT_OK(repeated_->Finish());
    return fresh_->Finish();
  }

 private:
  ArrivalLog& log_;
  const std::unique_ptr<Writer> fresh_;
  const std::unique_ptr<Writer> repeated_;
  Context& context_;
};

class FolderSink final : public Sink {
 public:
  FolderSink(FolderLoad load, Context& context)
      : load_(std::move(load)), context_(context), staging_(std::in_place, load_, context) {
    // A check expects every row that was written, so these too are staged, but never published.
    if (load_.arrivals && context.job().verify) {
      load_.ordered = false;
      repeats_.emplace(load_, context);
    }
  }

  ~FolderSink() override {
    // Open files go first, since an upload may leave something behind as it is given up.
    staging_.reset();
    repeats_.reset();
    // A run that has lost the lock would remove its successor's files.
    arrow::Status status = load_.lock->Check();
    if (status.ok()) status = DiscardStaged(load_.folder, context_);
    if (!status.ok()) context_.Notice("the next run will have to clear up: " + status.message());
  }

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override {
    if (!load_.arrivals) return staging_->writers().Open();
    return std::make_unique<IncrementalWriter>(*load_.arrivals, staging_->writers().Open(),
                                               repeats_ ? repeats_->writers().Open() : nullptr,
                                               context_);
  }

  arrow::Status Commit(std::span<const Receipt> /*receipts*/, const StagedCheck& check) override {
    ARROW_RETURN_NOT_OK(staging_->Finish());
    std::vector<Part>& parts = staging_->parts();
    if (parts.empty() && load_.needs_part) ARROW_RETURN_NOT_OK(staging_->AddEmptyPart(load_.keys));
    if (check) ARROW_RETURN_NOT_OK(Check(check));

    Change change{NameParts(parts, load_.kind, load_.names, load_.kept), load_.removals};
    std::set<std::string> replaced;
    for (const Change::Addition& addition : change.additions) replaced.insert(addition.path);
    std::erase_if(change.removals,
                  [&](const std::string& path) { return replaced.contains(path); });
    if (load_.arrivals) {
      ARROW_ASSIGN_OR_RAISE(const std::string state, load_.arrivals->Finish().Serialize());
      const std::string staged = "state";
      ARROW_RETURN_NOT_OK(
          WriteWhole(*load_.folder.store, JoinPath(load_.folder / kWorkFolder, staged), state));
      change.additions.push_back({staged, std::string(kStateFile)});
    }
    ARROW_RETURN_NOT_OK(Publish(load_.folder, change, *load_.lock, context_));

    int64_t bytes = 0;
    for (const Part& part : parts) bytes += part.file.size;
    context_.Count("bytes written", bytes);
    context_.Count("files written", std::ssize(parts));
    return arrow::Status::OK();
  }

 private:
  arrow::Status Check(const StagedCheck& check) {
    std::vector<Part> parts = staging_->parts();
    if (repeats_) {
      ARROW_RETURN_NOT_OK(repeats_->Finish());
      std::ranges::copy(repeats_->parts(), std::back_inserter(parts));
    }
    if (parts.empty()) return arrow::Status::OK();
    Listing listing;
    for (const Part& part : parts) {
      listing.files.push_back({load_.folder.store->Input(part.file), load_.kind, part.partition});
    }
    ReadRequest request{.declared = load_.schema->fields(), .written = true};
    // Parts of dates are no columns of the table.
    if (!load_.keys.empty()) request.columns = load_.schema->field_names();
    ARROW_ASSIGN_OR_RAISE(const auto source, OpenFileSet(std::move(listing), request, context_));
    return check(*source);
  }

  FolderLoad load_;
  Context& context_;
  std::optional<Staging> staging_;
  std::optional<Staging> repeats_;
};

}  // namespace

std::unique_ptr<Sink> OpenFolderSink(FolderLoad load, Context& context) {
  return std::make_unique<FolderSink>(std::move(load), context);
}

}  // namespace bowshot::files

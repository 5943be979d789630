#include "connector/file/write/folder_target.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "connector/file/hive.h"
#include "connector/file/read/unite.h"
#include "connector/file/store/posix.h"
#include "connector/file/write/folder_contents.h"
#include "connector/file/write/folder_sink.h"
#include "connector/file/write/partition_writers.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "format/parquet/parquet.h"

namespace bowshot::files {
namespace {

using SchemaPtr = std::shared_ptr<arrow::Schema>;

Room LimitOf(const Options& options) {
  constexpr int64_t kDefaultBytes = 512 << 20;
  const auto limit = [](int64_t given) { return given > 0 ? given : kUnlimited; };
  return {limit(options.Number(kFileMaxRows).value_or(0)),
          limit(options.Number(kFileMaxBytes).value_or(kDefaultBytes))};
}

arrow::Status CheckMode(const Job& job) {
  if (job.mode == Mode::kBackfill || (job.mode == Mode::kIncremental && !job.primary_key.empty())) {
    return UsageError(
        "rows in files cannot be updated by --primary-key. A folder takes --mode incremental with "
        "--update-key alone, which adds the new rows, or --mode full-refresh");
  }
  if (!job.look_back.empty()) {
    return UsageError(
        "--look-back needs a database as the target: in files, rows would arrive twice");
  }
  return arrow::Status::OK();
}

std::string DescribeLayout(const std::vector<std::string>& names) {
  return names.empty() ? "no partitions" : "partitions by " + Join(names, ", ");
}

class FolderTarget final : public Target {
 public:
  FolderTarget(Place folder, FileKind kind, Context& context)
      : folder_(std::move(folder)),
        kind_(kind),
        context_(context),
        mode_(context.job().mode),
        limit_(LimitOf(context.options())),
        names_(context.options().Text(kPartNames) == "sling" ? PartNames::kSling
                                                             : PartNames::kDated),
        given_keys_(ParsePartitionKeys(context.options().List(kPartitionBy),
                                       names_ == PartNames::kSling)) {}

  arrow::Status Open(bool dry_run) {
    if (!dry_run) {
      ARROW_ASSIGN_OR_RAISE(lock_, folder_.store->Lock(folder_.path));
      ARROW_RETURN_NOT_OK(Recover(folder_, context_));
    }
    ARROW_ASSIGN_OR_RAISE(contents_, FolderContents::Of(folder_, *kind_.format));
    if (mode_ == Mode::kCreate && !(contents_.parts().empty() && contents_.others().empty())) {
      return arrow::Status::Invalid("the folder ", folder_.name(),
                                    " is not empty. Give --mode full-refresh to replace its ",
                                    kind_.format->name, " files, or --mode append to add to them");
    }
    if (!KeepsParts()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(CheckFormat());
    return contents_.StoredColumns(context_).Value(&existing_);
  }

  TargetTraits traits() const override {
    TargetTraits traits{.resource = folder_.store->Resource(folder_.path),
                        .existing = existing_,
                        .dictionaries = TakesDictionaries()};
    if (!kind_.format->untyped) return traits;
    traits.verbatim_except.emplace();
    for (const PartitionKey& key : given_keys_) {
      if (key.part != DatePart::kNone) traits.verbatim_except->push_back(key.column);
    }
    return traits;
  }

  arrow::Result<std::shared_ptr<arrow::Scalar>> Watermark() override {
    const std::string& key = context_.job().update_key;
    ARROW_ASSIGN_OR_RAISE(state_, contents_.ReadState(key));
    ARROW_ASSIGN_OR_RAISE(watermark_,
                          state_ ? state_->watermark : contents_.FindWatermark(key, context_));
    return watermark_;
  }

  arrow::Result<Landing> Accept(const SchemaPtr& offered) override {
    arrow::FieldVector fields = offered->fields();
    for (auto& field : fields) field = AsStored(field);
    ARROW_ASSIGN_OR_RAISE(keys_, BindPartitionKeys(given_keys_, arrow::Schema(fields)));
    ARROW_RETURN_NOT_OK(CheckLayout());

    arrow::FieldVector in_files;
    std::vector<RemovedColumn> in_paths;
    for (int i = 0; i < std::ssize(fields); ++i) {
      IsInPath(keys_, i) ? in_paths.push_back({fields[i], i}) : in_files.push_back(fields[i]);
    }
    if (in_files.empty() && !in_paths.empty()) {
      return UsageError("--partition-by names every column, which leaves none for the files");
    }
    ARROW_ASSIGN_OR_RAISE(
        const SchemaPtr file_schema,
        RecordRemovedColumns(arrow::schema(in_files, offered->metadata()), in_paths));
    ARROW_ASSIGN_OR_RAISE(encoding_,
                          kind_.format->encode({file_schema, kind_.compression}, context_));

    Landing landing = LandingOf(*encoding_, *kind_.format);
    for (const auto& [field, position] : in_paths) {
      ARROW_ASSIGN_OR_RAISE(landing.schema, landing.schema->AddField(position, field));
      landing.type_names.insert(landing.type_names.begin() + position, "folder name");
    }
    schema_ = landing.schema;
    return landing;
  }

  arrow::Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) override {
    FolderLoad load{.folder = folder_,
                    .lock = lock_.get(),
                    .kind = kind_,
                    .encoding = encoding_.get(),
                    .schema = schema_,
                    .keys = keys_,
                    .limit = limit_,
                    .names = names_,
                    .ordered = request.ordered,
                    .needs_part = !KeepsParts() || (contents_.parts().empty() && !state_)};
    if (mode_ == Mode::kIncremental) {
      ARROW_ASSIGN_OR_RAISE(Arrivals earlier, EarlierArrivals());
      ARROW_ASSIGN_OR_RAISE(load.arrivals, ArrivalLog::Open(std::move(earlier), *schema_));
    } else if (contents_.has_state()) {
      load.removals.emplace_back(kStateFile);
    }
    if (KeepsParts()) {
      load.kept = contents_.parts();
    } else {
      for (const PublishedFile& part : contents_.parts()) load.removals.push_back(part.path);
      MentionSurvivors();
    }
    return OpenFolderSink(std::move(load), context_);
  }

 private:
  bool KeepsParts() const {
    return mode_ == Mode::kAppend || mode_ == Mode::kSnapshot || mode_ == Mode::kIncremental;
  }

  // Rows that are regrouped or compared are wanted as plain values.
  bool TakesDictionaries() const {
    return kind_.format->dictionaries && given_keys_.empty() && !KeepsParts();
  }

  // Keeps a column's type from part to part, as a table would, unless it has to grow.
  std::shared_ptr<arrow::Field> AsStored(const std::shared_ptr<arrow::Field>& field) const {
    auto type = TakesDictionaries() ? field->type() : PlainType(field->type());
    const auto index = FindColumn(existing_, field->name());
    if (index && existing_[*index]->name() == field->name()) {
      const auto stored = PlainType(existing_[*index]->type());
      const auto wide = CommonType(stored, type);
      type = wide ? wide : stored;
    }
    return type->Equals(*field->type()) ? field : field->WithType(type);
  }

  arrow::Status CheckFormat() const {
    if (!contents_.parts().empty()) return arrow::Status::OK();
    for (const PublishedFile& file : contents_.others()) {
      const Format* format = KindByName(file.path).format;
      if (format == nullptr || format == kind_.format || !IsPartName(BaseName(file.path))) continue;
      return arrow::Status::Invalid(folder_.name(), " holds ", format->name,
                                    " parts, and this run would add ", kind_.format->name,
                                    " parts. Give --format");
    }
    return arrow::Status::OK();
  }

  arrow::Status CheckLayout() const {
    if (!KeepsParts() || contents_.parts().empty()) return arrow::Status::OK();
    std::vector<std::string> names;
    names.reserve(keys_.size());
    for (const PartitionKey& key : keys_) names.push_back(key.name);
    if (names == contents_.PartitionNames()) return arrow::Status::OK();
    return arrow::Status::Invalid(
        folder_.name(), " has ", DescribeLayout(contents_.PartitionNames()), ", and this run has ",
        DescribeLayout(names), ". Give the same --partition-by as before");
  }

  void MentionSurvivors() const {
    const auto survivor = std::ranges::find_if(contents_.others(), [](const PublishedFile& file) {
      return KindByName(file.path).format != nullptr;
    });
    if (survivor == contents_.others().end()) return;
    context_.Notice("keeping " + folder_.store->Name(survivor->entry.path) + ": only " +
                    std::string(kind_.format->name) +
                    " files in the folder and in its partition folders are replaced");
  }

  // The stored hashes serve only while the source has all the columns that they cover.
  arrow::Result<Arrivals> EarlierArrivals() const {
    const auto is_there = [&](const std::string& name) {
      return !schema_->GetAllFieldIndices(name).empty();
    };
    if (state_ && std::ranges::all_of(state_->columns, is_there)) return *state_;
    return contents_.FindArrivals(context_.job().update_key, watermark_, *schema_, context_);
  }

  const Place folder_;
  const FileKind kind_;
  Context& context_;
  const Mode mode_;
  const Room limit_;
  const PartNames names_;
  const std::vector<PartitionKey> given_keys_;

  std::unique_ptr<FolderLock> lock_;
  FolderContents contents_;
  arrow::FieldVector existing_;
  std::optional<Arrivals> state_;
  std::shared_ptr<arrow::Scalar> watermark_;

  // Of the last landing.
  std::vector<PartitionKey> keys_;
  std::unique_ptr<FileEncoding> encoding_;
  SchemaPtr schema_;
};

}  // namespace

bool AsksForFolder(const Options& options) {
  return !options.List(kPartitionBy).empty() || options.Number(kFileMaxRows).value_or(0) > 0 ||
         options.Number(kFileMaxBytes).value_or(0) > 0;
}

arrow::Result<std::unique_ptr<Target>> OpenFolderTarget(Place folder, bool dry_run,
                                                        Context& context) {
  ARROW_RETURN_NOT_OK(CheckMode(context.job()));
  ARROW_ASSIGN_OR_RAISE(const FileKind kind,
                        KindToWrite(folder.path, &ParquetFormat(), context.options()));
  auto target = std::make_unique<FolderTarget>(std::move(folder), kind, context);
  ARROW_RETURN_NOT_OK(target->Open(dry_run));
  return target;
}

}  // namespace bowshot::files

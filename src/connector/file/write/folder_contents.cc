#include "connector/file/write/folder_contents.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "connector/file/formats.h"
#include "connector/file/hive.h"
#include "connector/file/read/file_set.h"
#include "connector/file/store/posix.h"
#include "core/cast.h"
#include "core/context.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/parallel.h"
#include "core/predicate.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

bool IsInPartitions(std::string_view path) {
  const std::string_view folders = Parent(path);
  return PartitionValues(folders).size() == SplitPath(folders).size();
}

arrow::Result<std::unique_ptr<Source>> OpenSurveyed(Listing listing, const ReadRequest& request,
                                                    Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto source, OpenFileSet(std::move(listing), request, context));
  if (source->traits().guessed) ARROW_RETURN_NOT_OK(source->Survey());
  return source;
}

// Shows every row of the source to a log of these of its columns, in their types.
arrow::Result<Arrivals> LogRows(Source& source, const std::shared_ptr<arrow::Schema>& columns,
                                const std::string& key, const Predicate* wanted, Context& context) {
  std::vector<int> indices;
  for (const auto& field : columns->fields()) {
    indices.push_back(*FindColumn(source.schema()->fields(), field->name()));
  }
  ARROW_ASSIGN_OR_RAISE(const auto log, ArrivalLog::Open({.key = key}, *columns));
  ARROW_ASSIGN_OR_RAISE(const ReadPlan plan, source.Plan(Lane::kArrow, std::nullopt));
  ARROW_RETURN_NOT_OK(ParallelFor(context, std::ssize(plan.splits), [&](int64_t i) {
    return ForEachBatch(source.Open(plan.splits[i]), [&](BatchPtr batch) {
      ARROW_RETURN_NOT_OK(context.CheckStop());
      if (wanted != nullptr) {
        ARROW_ASSIGN_OR_RAISE(const auto mask, wanted->Evaluate(*batch));
        ARROW_ASSIGN_OR_RAISE(const auto rows, CallKernel("filter", {batch, mask}));
        batch = rows.record_batch();
      }
      ARROW_ASSIGN_OR_RAISE(batch, batch->SelectColumns(indices));
      ARROW_ASSIGN_OR_RAISE(batch, CastExactly(batch, columns));
      return log->Admit(batch).status();
    });
  }));
  return log->Finish();
}

}  // namespace

arrow::Result<FolderContents> FolderContents::Of(const Place& folder, const Format& format) {
  FolderContents contents;
  contents.folder_ = folder;
  contents.format_ = &format;
  ARROW_ASSIGN_OR_RAISE(auto files, ListPublished(folder));
  for (PublishedFile& file : files) {
    if (file.path == kStateFile) contents.state_ = file.entry;
    if (HasHiddenName(file.path)) continue;
    const bool is_part = KindByName(file.path).format == &format && IsInPartitions(file.path);
    (is_part ? contents.parts_ : contents.others_).push_back(std::move(file));
  }
  return contents;
}

// The names of parts begin with the time of their load.
const PublishedFile& FolderContents::NewestPart() const {
  return *std::ranges::max_element(parts_, {}, [](auto& part) { return BaseName(part.path); });
}

arrow::Result<arrow::FieldVector> FolderContents::StoredColumns(Context& context) const {
  if (parts_.empty() || format_->outer_compression) return arrow::FieldVector();
  const InputFile newest = folder_.store->Input(NewestPart().entry);
  ARROW_ASSIGN_OR_RAISE(const auto source, format_->open(newest, {.written = true}, context));
  arrow::FieldVector fields = source->schema()->fields();
  for (const RemovedColumn& column : RemovedColumnsOf(*source->schema())) {
    fields.push_back(column.field);
  }
  return fields;
}

std::vector<std::string> FolderContents::PartitionNames() const {
  std::vector<std::string> names;
  for (PartitionValue& value : PartitionValues(Parent(NewestPart().path))) {
    names.push_back(std::move(value.column));
  }
  return names;
}

arrow::Result<std::optional<Arrivals>> FolderContents::ReadState(const std::string& key) const {
  if (!state_) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(std::string bytes, ReadWhole(*folder_.store, *state_));
  auto arrivals = Arrivals::Parse(std::move(bytes));
  ARROW_RETURN_NOT_OK(Within(folder_.store->Name(state_->path), arrivals.status()));
  if (!EqualIgnoringCase(arrivals->key, key)) return std::nullopt;
  return std::move(*arrivals);
}

arrow::Result<std::shared_ptr<arrow::Scalar>> FolderContents::FindWatermark(
    const std::string& key, Context& context) const {
  if (parts_.empty()) return nullptr;
  ReadRequest request{.columns = {key}, .written = true};
  for (const auto& [column, type_name] : context.job().columns) {
    if (!EqualIgnoringCase(column, key)) continue;
    ARROW_ASSIGN_OR_RAISE(auto type, ParseType(type_name));
    request.declared = {arrow::field(column, std::move(type))};
  }
  ARROW_ASSIGN_OR_RAISE(const auto source,
                        OpenSurveyed(ListingOf(folder_, parts_, format_), request, context));
  const auto index = FindColumn(source->schema()->fields(), key);
  if (!index) {
    // A format of text may keep no columns where there are no rows.
    if (source->schema()->num_fields() == 0 && format_->outer_compression) return nullptr;
    return UsageError("--update-key: the files in " + folder_.name() + " have no column " +
                      Quote(key));
  }
  const auto columns = arrow::schema({source->schema()->field(*index)});
  ARROW_ASSIGN_OR_RAISE(const Arrivals arrivals, LogRows(*source, columns, key, nullptr, context));
  return arrivals.watermark;
}

arrow::Result<Arrivals> FolderContents::FindArrivals(
    const std::string& key, const std::shared_ptr<arrow::Scalar>& watermark,
    const arrow::Schema& schema, Context& context) const {
  Arrivals none{.key = key, .watermark = watermark};
  if (parts_.empty()) return none;
  ReadRequest request{.declared = schema.fields(), .written = true};
  if (watermark)
    request.predicate = Predicate::Of({.column = key, .lower = watermark, .with_nulls = true});
  ARROW_ASSIGN_OR_RAISE(const auto source,
                        OpenSurveyed(ListingOf(folder_, parts_, format_), request, context));
  arrow::FieldVector common;
  for (const auto& field : schema.fields()) {
    const auto stored = source->schema()->GetFieldByName(field->name());
    if (!stored) continue;
    const auto type = Widen(stored->type(), field->type());
    common.push_back(arrow::field(field->name(), type ? type : field->type()));
  }
  if (!FindColumn(common, key)) return none;
  ARROW_ASSIGN_OR_RAISE(Arrivals found, LogRows(*source, arrow::schema(common), key,
                                                request.predicate.get(), context));
  if (!found.watermark) found.watermark = watermark;
  return found;
}

}  // namespace bowshot::files

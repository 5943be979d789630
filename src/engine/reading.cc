#include "engine/reading.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>

#include "core/cast.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/column_names.h"
#include "engine/connectors.h"
#include "engine/key_bounds.h"
#include "engine/readers.h"

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr int64_t kAllRows = std::numeric_limits<int64_t>::max();

arrow::Result<TransformSteps> StepsOf(const Job& job) {
  TransformSteps steps{
      .select = job.select, .transforms = job.transforms, .casing = job.column_casing};
  for (const Job::ColumnType& declared : job.columns) {
    ARROW_ASSIGN_OR_RAISE(auto type, ParseType(declared.type));
    steps.casts.push_back(arrow::field(SourceName(job, declared.column), std::move(type)));
  }
  for (Job::ColumnSteps& transform : steps.transforms)
    transform.column = SourceName(job, transform.column);
  return steps;
}

// Tells the source what becomes of its columns.
void AddHints(const Job& job, const TransformSteps& steps, ReadRequest& request) {
  // A transform works on a value as it is spelled, not as a guess would respell it.
  for (const Job::ColumnSteps& transform : steps.transforms) {
    const bool on_bytes = std::ranges::count(transform.steps, "binary_to_hex") > 0 ||
                          std::ranges::count(transform.steps, "parse_uuid") > 0;
    if (transform.column != "*" && !on_bytes)
      request.declared.push_back(arrow::field(transform.column, arrow::utf8()));
  }
  for (const auto& cast : steps.casts) {
    if (!FindColumn(request.declared, cast->name())) request.declared.push_back(cast);
  }
  bool renamed = job.column_casing != Casing::kSource && job.column_casing != Casing::kNormalize;
  for (auto& field : request.existing) field = field->WithName(SourceName(job, field->name()));
  for (const std::string& key : job.primary_key) renamed |= SourceName(job, key) != key;
  renamed |= SourceName(job, job.update_key) != job.update_key;
  // The source must decode what is transformed or compared, and knows the keys only by name.
  if (renamed || !steps.transforms.empty()) request.native.clear();
  if (auto& compared = request.verbatim_except) {
    if (steps.filter) steps.filter->ListColumns(*compared);
    if (!job.update_key.empty()) compared->push_back(SourceName(job, job.update_key));
  }
}

arrow::Status RequireOrder(const arrow::Field& key, const arrow::DataType& stored) {
  const arrow::Type::type id = key.type()->id();
  if (arrow::is_interval(id) || arrow::is_nested(id)) {
    return UsageError("--update-key: column " + Quote(key.name()) + " is " +
                      key.type()->ToString() + ", which has no order to go by");
  }
  if (IsText(*key.type()) && (arrow::is_numeric(stored.id()) || arrow::is_decimal(stored.id()))) {
    return UsageError("--update-key: as text, the numbers of " + Quote(key.name()) +
                      " lose their order, and rows would be missed. Give it a number's type in "
                      "--columns");
  }
  return arrow::Status::OK();
}

}  // namespace

// What the readers of one pass share.
struct Reading::Chain {
  std::shared_ptr<Source> source;
  Transform transform;
  std::shared_ptr<const Predicate> range_filter;
  MetadataColumns metadata;
  std::shared_ptr<arrow::Schema> schema;

  arrow::Result<BatchPtr> Apply(BatchPtr batch, RowPosition& position) const {
    ARROW_ASSIGN_OR_RAISE(batch, transform.Apply(std::move(batch)));
    ARROW_ASSIGN_OR_RAISE(batch, metadata.AddTo(*batch, schema, position));
    return range_filter ? Filter(batch, *range_filter) : batch;
  }

  static std::unique_ptr<BatchReader> Open(const std::shared_ptr<const Chain>& chain,
                                           std::vector<Split> splits) {
    const auto position = std::make_shared<RowPosition>();
    auto reader = ReadInTurn(std::move(splits), [chain, position](const Split& split) {
      if (split.origin != position->origin) *position = {split.origin};
      return chain->source->Open(split);
    });
    return MapBatches(std::move(reader), [chain, position](const BatchPtr& batch) {
      return chain->Apply(batch, *position);
    });
  }
};

Reading::Reading(std::shared_ptr<Source> source, Context& context)
    : source_(std::move(source)), context_(&context) {}

arrow::Result<Reading> Reading::OfJob(const Endpoint& endpoint, ReadRequest hints,
                                      Context& context) {
  const Job& job = context.job();
  Reading reading(nullptr, context);
  reading.pushdown_ = endpoint.connector->pushdown;
  reading.offset_ = job.offset;
  ARROW_ASSIGN_OR_RAISE(reading.steps_, StepsOf(job));
  if (!reading.pushdown_ && !job.where.empty()) {
    ARROW_ASSIGN_OR_RAISE(reading.steps_.filter, Predicate::Parse(job.where));
  }
  hints.table = job.table;
  if (IsPlainSelection(job.select)) hints.columns = job.select;
  AddHints(job, reading.steps_, hints);
  ARROW_RETURN_NOT_OK(reading.pushdown_ ? reading.OpenWithPushdown(endpoint, std::move(hints))
                                        : reading.OpenWithout(endpoint, std::move(hints)));
  return reading;
}

arrow::Status Reading::OpenWithPushdown(const Endpoint& endpoint, ReadRequest request) {
  const Job& job = context_->job();
  request.where = job.where;
  if (job.limit) request.limit = job.offset + std::min(*job.limit, kAllRows - job.offset);
  steps_.select.clear();
  ARROW_RETURN_NOT_OK(Open(endpoint, request));
  if (IsPlainSelection(job.select)) return arrow::Status::OK();

  // Now that the columns are known, ask for just those that the patterns pick.
  const arrow::FieldVector fields = source_->schema()->fields();
  ARROW_ASSIGN_OR_RAISE(const auto selected, Select(fields, job.select));
  for (const SelectedColumn& column : selected) {
    const std::string& name = fields[column.source]->name();
    if (std::ranges::count(request.columns, name) == 0) request.columns.push_back(name);
    steps_.select.push_back(column.Entry(fields));
  }
  return request.columns.size() == fields.size() ? arrow::Status::OK() : Open(endpoint, request);
}

arrow::Status Reading::OpenWithout(const Endpoint& endpoint, ReadRequest request) {
  limit_ = context_->job().limit;
  std::vector<std::string> tested;
  if (steps_.filter) steps_.filter->ListColumns(tested);
  request.predicate = steps_.filter;
  for (const std::string& name : tested) {
    if (!request.columns.empty() && std::ranges::count(request.columns, name) == 0)
      request.columns.push_back(name);
    // The condition is on the values as cast, which a source's statistics do not describe.
    if (FindColumn(steps_.casts, name) || FindColumn(steps_.casts, "*"))
      request.predicate = nullptr;
  }
  ARROW_RETURN_NOT_OK(Open(endpoint, request));
  const auto found = [&](const std::string& name) {
    return FindColumn(source_->schema()->fields(), name).has_value();
  };
  if (std::ranges::all_of(request.columns, found) || endpoint.location.path == "-")
    return arrow::Status::OK();
  // The error to come can suggest a column only if it sees them all.
  request.columns.clear();
  return Open(endpoint, request);
}

arrow::Status Reading::Open(const Endpoint& endpoint, const ReadRequest& request) {
  source_.reset();
  return endpoint.connector->open_source(endpoint.location, request, *context_).Value(&source_);
}

void Reading::ReadRangeFrom(std::shared_ptr<arrow::Scalar> watermark) {
  watermark_ = std::move(watermark);
}

arrow::Result<std::shared_ptr<arrow::Schema>> Reading::schema() const {
  ARROW_ASSIGN_OR_RAISE(const auto transform, Transform::Bind(steps_, *source_->schema()));
  return metadata_.AddTo(transform.schema());
}

arrow::Result<Pass> Reading::Plan() const {
  const auto input = source_->schema();
  const SourceTraits traits = source_->traits();
  Pass pass{.ordered = traits.ordered, .serial = limit_ || offset_ > 0 || metadata_.numbers_rows()};
  ARROW_ASSIGN_OR_RAISE(pass.lane, ChooseLane(context_->job().lane, traits.lanes));
  ARROW_ASSIGN_OR_RAISE(auto transform, Transform::Bind(steps_, *input));
  ARROW_ASSIGN_OR_RAISE(pass.schema, metadata_.AddTo(transform.schema()));
  for (int i = 0; i < transform.schema()->num_fields(); ++i)
    pass.stored.push_back(input->field(transform.SourceOf(i)));

  const std::string& key = context_->job().update_key;
  const bool by_file_time = EqualIgnoringCase(key, MetadataColumns::kLoadedAt) &&
                            metadata_.stamp() > 0 && !FindColumn(transform.schema()->fields(), key);
  std::optional<KeyRange> pushed;
  if (watermark_ && !by_file_time) {
    ARROW_ASSIGN_OR_RAISE(pushed, PlanRange(transform, pass));
  }
  ARROW_ASSIGN_OR_RAISE(pass.plan, source_->Plan(pass.lane.lane, pushed));
  if (watermark_ && by_file_time) ARROW_RETURN_NOT_OK(KeepNewFiles(pass.plan.splits));

  const auto chain = std::make_shared<const Chain>(
      Chain{source_, std::move(transform),
            pass.range && !pushed ? Predicate::Of(*pass.range) : nullptr, metadata_, pass.schema});
  pass.open = [chain, offset = offset_, limit = limit_](std::vector<Split> splits) {
    auto reader = Chain::Open(chain, std::move(splits));
    return limit || offset > 0 ? TakeRows(std::move(reader), offset, limit.value_or(kAllRows))
                               : std::move(reader);
  };
  return pass;
}

arrow::Result<std::optional<KeyRange>> Reading::PlanRange(const Transform& transform,
                                                          Pass& pass) const {
  const Job& job = context_->job();
  ARROW_ASSIGN_OR_RAISE(
      const int index, RequireColumn(transform.schema()->fields(), job.update_key, "--update-key"));
  const arrow::Field& stored = *pass.stored[index];
  ARROW_RETURN_NOT_OK(RequireOrder(*pass.schema->field(index), *stored.type()));
  ARROW_ASSIGN_OR_RAISE(pass.range, RangeToRead(job, *pass.schema->field(index), *watermark_));
  const bool as_stored =
      !transform.Rewrites(index) && stored.type()->Equals(*pass.schema->field(index)->type());
  if (job.limit && job.mode == Mode::kIncremental &&
      !(as_stored && EqualIgnoringCase(stored.name(), job.update_key))) {
    return UsageError("--limit needs an update key that is not renamed, cast or transformed");
  }
  if (!pass.range || !pushdown_ || !as_stored || !HasType(*pass.range, *PlainType(stored.type())))
    return std::nullopt;
  KeyRange pushed = *pass.range;
  pushed.column = stored.name();
  return pushed;
}

// Each file belongs to the first run that is stamped later than it was written.
arrow::Status Reading::KeepNewFiles(std::vector<Split>& splits) const {
  if (pushdown_)
    return UsageError(
        "--update-key _sling_loaded_at picks files by their time, so it needs a file source");
  int64_t since = 0;
  if (const auto& last = *watermark_;
      last && last->is_valid && arrow::is_integer(last->type->id())) {
    ARROW_ASSIGN_OR_RAISE(const auto seconds,
                          CastExactly(*last, arrow::uint32(), MetadataColumns::kLoadedAt));
    since = static_cast<const arrow::UInt32Scalar&>(*seconds).value * int64_t{1'000'000};
  } else if (last && last->is_valid) {
    const auto type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    ARROW_ASSIGN_OR_RAISE(const auto instant, CastExactly(*last, type, MetadataColumns::kLoadedAt));
    since = static_cast<const arrow::TimestampScalar&>(*instant).value;
  }
  std::erase_if(splits, [&](const Split& split) {
    if (split.modified >= metadata_.stamp())
      context_->Notice(split.origin + " is newer than this run, and is left for the next");
    return split.modified < since || split.modified >= metadata_.stamp();
  });
  return arrow::Status::OK();
}

}  // namespace bowshot

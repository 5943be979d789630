#include "engine/reading.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/connectors.h"
#include "engine/key_bounds.h"
#include "engine/readers.h"

namespace bowshot {
namespace {

arrow::Result<arrow::FieldVector> DeclaredTypes(const Job& job) {
  arrow::FieldVector fields;
  for (const Job::ColumnType& declared : job.columns) {
    ARROW_ASSIGN_OR_RAISE(auto type, ParseType(declared.type));
    fields.push_back(arrow::field(declared.column, std::move(type)));
  }
  return fields;
}

// Returns `select` and the further columns that the predicate reads.
std::vector<std::string> ColumnsToRead(std::vector<std::string> select,
                                       const Predicate& predicate) {
  if (select.empty()) return select;
  std::vector<std::string> tested;
  predicate.ListColumns(tested);
  for (std::string& name : tested) {
    if (std::ranges::count(select, name) == 0) select.push_back(std::move(name));
  }
  return select;
}

}  // namespace

Reading::Reading(std::shared_ptr<Source> source, Context& context)
    : source_(std::move(source)), context_(&context) {}

arrow::Result<Reading> Reading::OfJob(const Endpoint& endpoint, ReadRequest hints,
                                      Context& context) {
  const Job& job = context.job();
  Reading reading(nullptr, context);
  ReadRequest request = std::move(hints);
  request.table = job.table;
  request.query = job.query;
  request.columns = job.select;
  ARROW_ASSIGN_OR_RAISE(request.declared, DeclaredTypes(job));
  reading.steps_.casts = request.declared;
  reading.pushdown_ = endpoint.connector->pushdown;
  if (reading.pushdown_) {
    request.where = job.where;
    request.limit = job.limit;
  } else {
    reading.steps_.select = job.select;
    reading.limit_ = job.limit;
    if (!job.where.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto predicate, Predicate::Parse(job.where));
      reading.steps_.filters.push_back(predicate);
      request.columns = ColumnsToRead(job.select, *predicate);
      // The condition is on the values as cast, which a source's statistics do not describe.
      std::vector<std::string> tested;
      predicate->ListColumns(tested);
      const auto is_cast = [&](const std::string& name) {
        return FindColumn(request.declared, name).has_value();
      };
      if (std::ranges::none_of(tested, is_cast)) request.predicate = predicate;
    }
  }
  if (auto& compared = request.verbatim_except) {
    for (const auto& filter : reading.steps_.filters) filter->ListColumns(*compared);
    if (!job.update_key.empty()) compared->push_back(job.update_key);
  }
  ARROW_ASSIGN_OR_RAISE(reading.source_,
                        endpoint.connector->open_source(endpoint.location, request, context));
  return reading;
}

void Reading::ReadRangeFrom(std::shared_ptr<arrow::Scalar> watermark) {
  watermark_ = std::move(watermark);
}

arrow::Result<std::shared_ptr<arrow::Schema>> Reading::schema() const {
  ARROW_ASSIGN_OR_RAISE(const auto transform, Transform::Bind(steps_, *source_->schema()));
  return transform.schema();
}

arrow::Result<Pass> Reading::Plan() const {
  const auto input = source_->schema();
  const SourceTraits traits = source_->traits();
  Pass pass{.ordered = traits.ordered, .serial = limit_.has_value()};
  ARROW_ASSIGN_OR_RAISE(pass.lane, ChooseLane(context_->job().lane, traits.lanes));
  ARROW_ASSIGN_OR_RAISE(auto transform, Transform::Bind(steps_, *input));
  pass.schema = transform.schema();

  std::optional<KeyRange> pushed;
  if (watermark_) {
    const Job& job = context_->job();
    ARROW_ASSIGN_OR_RAISE(const int index,
                          RequireColumn(pass.schema->fields(), job.update_key, "--update-key"));
    const arrow::Field& key = *pass.schema->field(index);
    ARROW_ASSIGN_OR_RAISE(pass.range, RangeToRead(job, key, *watermark_));
    const auto as_stored = input->GetFieldByName(key.name());
    if (pass.range && pushdown_ && as_stored &&
        HasType(*pass.range, *PlainType(as_stored->type()))) {
      pushed = pass.range;
    } else if (pass.range) {
      TransformSteps steps = steps_;
      steps.filters.push_back(Predicate::Of(*pass.range));
      ARROW_ASSIGN_OR_RAISE(transform, Transform::Bind(std::move(steps), *input));
      pass.schema = transform.schema();
    }
  }

  ARROW_ASSIGN_OR_RAISE(pass.plan, source_->Plan(pass.lane.lane, pushed));
  pass.open = [source = source_, limit = limit_,
               shared =
                   std::make_shared<Transform>(std::move(transform))](std::vector<Split> splits) {
    auto reader = MapBatches(ReadInTurn(*source, std::move(splits)),
                             [shared](const auto& batch) { return shared->Apply(batch); });
    return limit ? TakeRows(std::move(reader), *limit) : std::move(reader);
  };
  return pass;
}

arrow::Status StartOverOnMiss(Context& context, const std::vector<Source*>& sources,
                              const std::function<arrow::Status()>& attempt) {
  const arrow::Status first = attempt();
  const auto open_ended = [](const Source* source) { return source->traits().open_ended; };
  if (!IsGuessMissed(first) &&
      !(IsUnknownColumn(first) && std::ranges::any_of(sources, open_ended))) {
    return first;
  }
  context.Notice(first.message() + ". Looking at every value and starting over");
  context.Rearm();
  for (Source* source : sources) {
    if (source->traits().guessed || open_ended(source)) ARROW_RETURN_NOT_OK(source->Survey());
  }
  const arrow::Status second = attempt();
  if (!IsGuessMissed(second)) return second;
  return arrow::Status::Invalid("the source changed while it was read: ", second.message());
}

}  // namespace bowshot

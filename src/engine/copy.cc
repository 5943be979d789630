// Copy() and PlanCopy() of bowshot/copy.h.

#include "bowshot/copy.h"

#include <chrono>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/error.h"
#include "core/sink.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/copy_stream.h"
#include "engine/digest.h"
#include "engine/ends.h"
#include "engine/entry.h"
#include "engine/highest_key.h"
#include "engine/key_bounds.h"
#include "engine/pipeline.h"
#include "engine/query_placeholders.h"
#include "engine/reading.h"
#include "engine/start_over.h"

namespace bowshot {
namespace {

// Everything that is settled before a row moves.
struct Decision {
  Pass pass;
  Landing landing;
  LaneChoice target_lane;
};

// Whether running the job twice leaves what running it once does.
bool CanRepeat(const Job& job) {
  const bool merges =
      job.mode == Mode::kBackfill || (job.mode == Mode::kIncremental && !job.primary_key.empty());
  return merges || job.mode == Mode::kFullRefresh || job.mode == Mode::kTruncate;
}

arrow::Status RefuseOverlap(const SourceTraits& source, const TargetTraits& target) {
  for (const std::string& read : source.resources) {
    if (!target.resource.empty() && (read + "/").starts_with(target.resource + "/")) {
      return arrow::Status::Invalid("the target is also the source. Copy to another name");
    }
  }
  return arrow::Status::OK();
}

Plan::End DescribeEnd(const Endpoint& end, const LaneChoice& lane,
                      std::vector<std::string> statements) {
  return {end.location.display, lane.lane == Lane::kArrow ? "arrow" : "rows", lane.reason,
          std::move(statements)};
}

// A job with both its ends open.
class Route {
 public:
  static arrow::Result<Route> Open(Context& context, bool dry_run) {
    const Job& job = context.job();
    ARROW_ASSIGN_OR_RAISE(auto ends, Ends::Of(context));
    // The target comes first: what it holds and takes decides what is read, and how.
    ARROW_ASSIGN_OR_RAISE(
        auto target, ends.target.connector->open_target(ends.target.location,
                                                        {ends.target_table, dry_run}, context));
    const TargetTraits traits = target->traits();
    if (job.verify && !traits.can_discard)
      return UsageError("--verify needs a target that can be read back");
    const bool by_watermark = job.mode == Mode::kIncremental && !job.update_key.empty();
    ARROW_ASSIGN_OR_RAISE(auto watermark,
                          by_watermark ? target->Watermark() : std::shared_ptr<arrow::Scalar>());
    ReadRequest hints{.existing = traits.existing,
                      .native = job.verify ? "" : traits.native,
                      .dictionaries = traits.dictionaries,
                      .verbatim_except = traits.verbatim_except};
    ARROW_ASSIGN_OR_RAISE(hints.query, FillQuery(ends.source, watermark, context));
    ARROW_ASSIGN_OR_RAISE(auto metadata, MetadataColumns::OfJob(context));
    ARROW_ASSIGN_OR_RAISE(auto reading, Reading::OfJob(ends.source, std::move(hints), context));
    ARROW_RETURN_NOT_OK(RefuseOverlap(reading.source().traits(), traits));
    reading.Add(std::move(metadata));
    if (job.mode == Mode::kBackfill || (by_watermark && !PicksItsOwnRows(job.query))) {
      reading.ReadRangeFrom(std::move(watermark));
    }
    return Route(context, std::move(ends), std::move(target), std::move(reading));
  }

  arrow::Result<Decision> Decide() {
    const Job& job = context_.job();
    Decision decision;
    ARROW_ASSIGN_OR_RAISE(decision.pass, reading_.Plan());
    if (job.mode == Mode::kDefinitionOnly) decision.pass.plan.splits.clear();
    const arrow::FieldVector& fields = decision.pass.schema->fields();
    // An export that came out empty must not wipe a table.
    if (decision.pass.stored.empty())
      return arrow::Status::Invalid(ends_.source.location.display, " has no columns");
    for (const std::string& key : job.primary_key) {
      ARROW_RETURN_NOT_OK(RequireColumn(fields, key, "--primary-key"));
    }
    if (!job.update_key.empty()) {
      ARROW_RETURN_NOT_OK(RequireColumn(fields, job.update_key, "--update-key"));
    }
    ARROW_ASSIGN_OR_RAISE(decision.landing, target_->Accept(decision.pass.schema));
    ARROW_ASSIGN_OR_RAISE(decision.target_lane, ChooseLane(job.lane, decision.landing.lanes));
    if (const arrow::Status unread = context_.options().CheckAllRead(); !unread.ok()) {
      // A replication's defaults reach streams of every kind.
      if (!context_.commons().slots) return unread;
      context_.Notice(unread.message());
    }
    return decision;
  }

  Plan Describe(const Decision& decision) const {
    const auto& [pass, landing, target_lane] = decision;
    Plan plan{.source = DescribeEnd(ends_.source, pass.lane, pass.plan.statements),
              .target = DescribeEnd(ends_.target, target_lane, landing.statements),
              .workers = WorkerCount(context_, pass, landing.max_writers),
              .guessed = reading_.source().traits().guessed};
    for (int i = 0; i < pass.schema->num_fields(); ++i) {
      const arrow::Field& field = *pass.schema->field(i);
      const auto original = i < std::ssize(pass.stored) ? pass.stored[i] : nullptr;
      const std::string source_type =
          original ? Label(*original, kSourceTypeKey).value_or(original->type()->ToString()) : "";
      plan.columns.push_back({field.name(), source_type, field.type()->ToString(),
                              i < std::ssize(landing.type_names) ? landing.type_names[i] : ""});
    }
    for (const Split& split : pass.plan.splits) plan.splits.push_back(split.label);
    return plan;
  }

  arrow::Result<Plan> Explain() {
    Decision decision;
    ARROW_RETURN_NOT_OK(
        StartOverOnMiss(context_, {&reading_.source()}, [&] { return Decide().Value(&decision); }));
    return Describe(decision);
  }

  arrow::Result<Report> Run() {
    Source& source = reading_.source();
    // Without a second chance, or without rows to check a guess against, look first.
    const bool one_chance =
        !target_->traits().can_discard || context_.job().mode == Mode::kDefinitionOnly;
    if (one_chance && source.traits().guessed) ARROW_RETURN_NOT_OK(source.Survey());
    Report report;
    ARROW_RETURN_NOT_OK(StartOverOnMiss(context_, {&source}, [&] { return Attempt(report); }));
    return report;
  }

 private:
  Route(Context& context, Ends ends, std::unique_ptr<Target> target, Reading reading)
      : context_(context),
        ends_(std::move(ends)),
        target_(std::move(target)),
        reading_(std::move(reading)) {}

  arrow::Status Attempt(Report& report) {
    const Job& job = context_.job();
    context_.BeginAttempt();
    ARROW_ASSIGN_OR_RAISE(Decision decision, Decide());
    report.plan = Describe(decision);
    HighestKey highest;
    if (job.mode == Mode::kIncremental && !job.update_key.empty()) {
      highest.Watch(decision.pass, *FindColumn(decision.pass.schema->fields(), job.update_key));
    }
    Announce("source", decision.pass.lane);
    Announce("target", decision.target_lane);

    const auto& schema = decision.landing.schema;
    ARROW_ASSIGN_OR_RAISE(auto sink, target_->OpenSink(RequestFor(decision)));
    Digest written;
    StagedCheck check;
    arrow::FieldVector compared = schema->fields();
    for (auto& field : compared) {
      // A target that stores only text gives a nested value back as its JSON.
      const bool as_json =
          target_->traits().verbatim_except && arrow::is_nested(field->type()->id());
      if (as_json) field = field->WithType(JsonType());
    }
    if (job.verify) {
      sink = DigestingSink(compared, written, std::move(sink));
      check = [&](Source& staged) { return CheckStaged(staged, compared, written); };
    }
    Staged staged;
    if (const arrow::Status status =
            Stage(context_, decision.pass, schema, *sink, decision.landing.max_writers)
                .Value(&staged);
        !status.ok()) {
      // Rows that cannot be discarded would arrive twice if the run were tried again.
      const bool lasting = IsTransient(status) && !target_->traits().can_discard;
      return lasting ? status.WithDetail(nullptr) : status;
    }
    ARROW_RETURN_NOT_OK(context_.CheckStop());
    ARROW_ASSIGN_OR_RAISE(report.watermark, highest.Text());
    if (const arrow::Status status = sink->Commit(staged.receipts, check); !status.ok()) {
      // A commit whose answer was lost may have happened.
      return IsTransient(status) && !CanRepeat(job) ? status.WithDetail(nullptr) : status;
    }
    if (const arrow::Status side = context_.PublishSideFiles(); !side.ok()) {
      // Failing the run now would have the user load its rows a second time.
      context_.Notice("the rows arrived, but " + side.message());
    }
    report.rows = staged.rows;
    report.bytes = staged.bytes;
    report.counts = context_.counts();
    return arrow::Status::OK();
  }

  static WriteRequest RequestFor(const Decision& decision) {
    const Pass& pass = decision.pass;
    WriteRequest request{.lane = decision.target_lane.lane, .ordered = pass.ordered};
    if (pass.range) {
      const int key = *FindColumn(pass.schema->fields(), pass.range->column);
      request.range = RangeOver(*pass.range, *decision.landing.schema->field(key));
    }
    return request;
  }

  void Announce(const std::string& end, const LaneChoice& choice) {
    if (choice.fell_back) context_.Notice("the " + end + " uses the rows lane: " + choice.reason);
    context_.Debug(end + " lane: " + (choice.lane == Lane::kArrow ? "arrow, " : "rows, ") +
                   choice.reason);
  }

  arrow::Status CheckStaged(Source& staged, const arrow::FieldVector& columns,
                            const Digest& written) {
    // The sink owns `staged`.
    const Reading reading(std::shared_ptr<Source>(&staged, [](Source*) {}), context_);
    Digest read_back;
    ARROW_RETURN_NOT_OK(StartOverOnMiss(context_, {&staged}, [&] {
      ARROW_ASSIGN_OR_RAISE(const Pass pass, reading.Plan());
      return DigestOf(context_, pass, columns).Value(&read_back);
    }));
    std::vector<std::string> faults;
    for (const auto& [column, reason] : Compare(columns, written, read_back).differences) {
      faults.push_back(column.empty() ? reason : Quote(column) + ": " + reason);
    }
    if (faults.empty()) {
      context_.Count("rows verified", read_back.rows);
      return arrow::Status::OK();
    }
    return arrow::Status::Invalid(
        "the rows read back are not those written, so nothing was published: ", Join(faults, "; "));
  }

  Context& context_;
  Ends ends_;
  std::unique_ptr<Target> target_;
  Reading reading_;
};

arrow::Result<Report> RunCopy(Context& context) {
  const auto start = std::chrono::steady_clock::now();
  ARROW_ASSIGN_OR_RAISE(auto route, Route::Open(context, /*dry_run=*/false));
  ARROW_ASSIGN_OR_RAISE(auto report, route.Run());
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

arrow::Result<Plan> RunPlan(Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto route, Route::Open(context, /*dry_run=*/true));
  return route.Explain();
}

}  // namespace

arrow::Result<Report> Copy(const Job& job, const Monitor& monitor) {
  return Enter<Report>(job, monitor, {}, RunCopy);
}

arrow::Result<Report> CopyStream(Job job, const Options::Values& presets, const Monitor& monitor,
                                 const Commons& commons) {
  job.options.insert(presets.begin(), presets.end());
  return Enter<Report>(job, monitor, commons, [&](Context& context) {
    for (const auto& [name, value] : presets)
      context.options().Text({.name = name, .kind = Option::Kind::kText});
    return RunCopy(context);
  });
}

arrow::Result<Plan> PlanCopy(const Job& job, const Monitor& monitor) {
  return Enter<Plan>(job, monitor, {}, RunPlan);
}

}  // namespace bowshot

#include "sql/sink.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/strings.h"
#include "sql/conform.h"
#include "sql/feed.h"
#include "sql/indexes.h"
#include "sql/publish.h"
#include "sql/writer.h"

namespace bowshot::sql {
namespace {

// The staged rows, read back through the session that can see them.
class StagedSource final : public Source {
 public:
  StagedSource(Session& session, const LoadPlan& plan) : session_(session) {
    arrow::FieldVector fields = FieldsOf(plan.StagedColumns());
    fields.resize(plan.columns.size());
    schema_ = arrow::schema(std::move(fields));
    select_ = "SELECT " + plan.dialect->QuoteList(schema_->field_names()) + " FROM " +
              plan.dialect->Quote(plan.stage);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  SourceTraits traits() const override {
    return {.lanes = {.bulk = "SELECT", .has_rows_lane = true}};
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    return ReadPlan{.splits = {{.label = "the staged rows"}}, .statements = {select_}};
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& /*split*/) override {
    ARROW_ASSIGN_OR_RAISE(auto rows, session_.Query(select_, schema_));
    return Conform(std::move(rows), schema_);
  }

 private:
  Session& session_;
  std::shared_ptr<arrow::Schema> schema_;
  std::string select_;
};

bool SameColumns(const Table& a, const Table& b) {
  return a.primary_key == b.primary_key &&
         std::ranges::equal(a.columns, b.columns, [](const Column& x, const Column& y) {
           return x.field->Equals(*y.field) && x.type_name == y.type_name &&
                  x.attributes == y.attributes;
         });
}

class TableSink final : public Sink {
 public:
  TableSink(Database& database, Control& control, LoadPlan plan, const WriteRequest& request,
            Context& context)
      : database_(database),
        control_(control),
        context_(context),
        plan_(std::move(plan)),
        load_{.table = plan_.stage,
              .columns = plan_.StagedColumns(),
              .lane = request.lane,
              .fresh = plan_.route == Route::kDirect && (plan_.creates || plan_.truncates)},
        writers_{
            .plan = plan_, .context = context, .ordered = request.ordered && plan_.loaders == 1} {
    writers_.findings.range = request.range;
  }

  ~TableSink() override {
    feeds_.clear();
    loaders_.clear();
    if (!published_) control_.Abandon(CleanupScript(plan_, /*published=*/false));
  }

  arrow::Status Begin() {
    ARROW_RETURN_NOT_OK(DropLeftovers());
    return Named(control_.Run(OpeningScript(plan_), counts_));
  }

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override {
    const std::lock_guard lock(feeds_mutex_);
    if (std::ssize(feeds_) < plan_.loaders) {
      Loader* loader = &control_.session();
      if (plan_.loaders > 1) {
        ARROW_ASSIGN_OR_RAISE(loaders_.emplace_back(), database_.OpenLoader());
        loader = loaders_.back().get();
      }
      feeds_.push_back(std::make_unique<Feed>(*loader, load_, context_));
    }
    return MakeWriter(writers_, *feeds_[writer_count_++ % feeds_.size()]);
  }

  arrow::Status Commit(std::span<const Receipt> /*receipts*/, const StagedCheck& check) override {
    ARROW_RETURN_NOT_OK(Named(FinishLoading()));
    if (check) {
      StagedSource staged(control_.session(), plan_);
      ARROW_RETURN_NOT_OK(check(staged));
    }
    if (plan_.route == Route::kScratch) ARROW_RETURN_NOT_OK(CountStaged());
    ARROW_RETURN_NOT_OK(NoticeStall());
    if (plan_.route == Route::kRename && !plan_.creates) ARROW_RETURN_NOT_OK(ReconsiderSwap());
    if (writers_.findings.keys.AllDiffer()) plan_.duplicates = LoadPlan::Duplicates::kLeave;
    ARROW_ASSIGN_OR_RAISE(const Script closing, ClosingScript(plan_, writers_.findings));
    ARROW_RETURN_NOT_OK(Named(control_.Run(closing, counts_)));
    published_ = true;
    control_.Abandon(CleanupScript(plan_, /*published=*/true));
    Report();
    return arrow::Status::OK();
  }

 private:
  // With the lock held, any staging table of this target is that of a run that has died.
  arrow::Status DropLeftovers() {
    const Dialect& dialect = *plan_.dialect;
    if (dialect.single_writer) return arrow::Status::OK();
    std::vector<TableName> places;
    if (plan_.table.schema_exists) places.push_back(plan_.table.name);
    if (!dialect.scratch_schema.empty())
      places.push_back({.schema = std::string(dialect.scratch_schema)});
    Script drops;
    for (TableName& table : places) {
      ARROW_ASSIGN_OR_RAISE(auto names,
                            control_.session().ListTables(table, StagingPrefix(plan_.table.name)));
      for (std::string& name : names) {
        table.name = std::move(name);
        // It may be another user's.
        drops.emplace_back(DropTable(dialect, table)).optional = true;
      }
    }
    return control_.Run(drops, counts_);
  }

  arrow::Status FinishLoading() {
    for (const auto& feed : feeds_) feed->Close();
    arrow::Status status;
    for (const auto& feed : feeds_) status &= feed->Finish();
    feeds_.clear();
    loaders_.clear();
    return status;
  }

  // Rows that went missing from the stage would pass for deleted ones, or just be lost.
  arrow::Status CountStaged() {
    ARROW_ASSIGN_OR_RAISE(
        auto count, control_.Value("SELECT COUNT(*) FROM " + plan_.dialect->Quote(plan_.stage),
                                   arrow::field("count", arrow::int64())));
    const std::string staged = count != nullptr ? count->ToString() : "0";
    if (staged == std::to_string(writers_.findings.rows)) return arrow::Status::OK();
    return arrow::Status::IOError("the target staged ", staged, " of ", writers_.findings.rows,
                                  " rows");
  }

  // Rows that are read again can use up --limit. Every later run would then read just those.
  arrow::Status NoticeStall() {
    const Job& job = context_.job();
    const Findings& findings = writers_.findings;
    if (job.mode != Mode::kIncremental || plan_.creates || !plan_.update_key || !findings.range ||
        findings.rows == 0 || job.limit != findings.rows) {
      return arrow::Status::OK();
    }
    const Dialect& dialect = *plan_.dialect;
    const LoadColumn& key = plan_.columns[*plan_.update_key];
    if (!key.held) return arrow::Status::OK();
    const std::string order = dialect.Ordered(dialect.Quote(key.name()), *key.staged.field);
    ARROW_ASSIGN_OR_RAISE(const auto newer,
                          control_.Value("SELECT COUNT(*) FROM " + dialect.Quote(plan_.stage) +
                                             " WHERE " + order + " > (SELECT MAX(" + order +
                                             ") FROM " + dialect.Quote(plan_.table.name) + ")",
                                         arrow::field("count", arrow::int64())));
    if (newer != nullptr && newer->ToString() == "0") {
      context_.Notice(
          "--limit was used up by rows that are not past the watermark, so no later row will "
          "arrive until it is raised");
    }
    return arrow::Status::OK();
  }

  // Something may have come to depend on the table during the load. The rows are then copied in.
  arrow::Status ReconsiderSwap() {
    ARROW_ASSIGN_OR_RAISE(const Table now, control_.session().Describe(plan_.table.name));
    ARROW_ASSIGN_OR_RAISE(const bool same_indexes, CloneHasSameIndexes());
    if (now.swappable && same_indexes && SameColumns(now, plan_.table)) return arrow::Status::OK();
    if (now.referenced) {
      return arrow::Status::Invalid("a foreign key to ", Quote(now.name.name),
                                    " was added during the load. Run it again.");
    }
    plan_.route = Route::kScratch;
    return arrow::Status::OK();
  }

  // Where a clone has no indexes, a table that has some is not swappable.
  arrow::Result<bool> CloneHasSameIndexes() {
    const Dialect& dialect = *plan_.dialect;
    if (!dialect.add_primary_key.empty() || dialect.list_indexes.empty()) return true;
    ARROW_ASSIGN_OR_RAISE(const auto held,
                          ListIndexes(control_.session(), dialect, plan_.table.name));
    ARROW_ASSIGN_OR_RAISE(const auto cloned, ListIndexes(control_.session(), dialect, plan_.stage));
    return held == cloned;
  }

  // The database's messages name the staging table, which the user has never heard of.
  arrow::Status Named(const arrow::Status& status) const {
    if (status.ok() || plan_.route == Route::kDirect) return status;
    std::string message = status.message();
    for (const std::string& name : {plan_.stage.name, plan_.spare.name}) {
      for (size_t at = 0; (at = message.find(name, at)) != std::string::npos; ++at) {
        message.replace(at, name.size(), plan_.table.name.name);
      }
    }
    return status.WithMessage(message);
  }

  void Report() {
    const Findings& findings = writers_.findings;
    if (plan_.route != Route::kScratch) counts_[kRowsInserted] = findings.rows;
    for (const auto& [what, count] : counts_) context_.Count(what, count);
    if (plan_.creates && findings.null_keys.size() > 1) {
      context_.Notice("the new table has no primary key, because its key holds NULLs");
    }
    for (int i = 0; !plan_.creates && i < std::ssize(plan_.columns); ++i) {
      const LoadColumn& column = plan_.columns[i];
      const std::string name = Quote(column.name());
      if (!column.held) {
        context_.Notice("added column " + name + " " + column.staged.type_name);
      } else if (findings.too_narrow.contains(i)) {
        context_.Notice("widened column " + name + " from " + column.held->type_name + " to " +
                        column.staged.type_name);
      }
    }
  }

  Database& database_;
  Control& control_;
  Context& context_;
  LoadPlan plan_;
  const LoadRequest load_;
  Writers writers_;
  Control::Counts counts_;
  bool published_ = false;

  std::mutex feeds_mutex_;
  std::vector<std::unique_ptr<Loader>> loaders_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  size_t writer_count_ = 0;
};

}  // namespace

arrow::Result<std::unique_ptr<Sink>> OpenSink(Database& database, Control& control, LoadPlan plan,
                                              const WriteRequest& request, Context& context) {
  auto sink = std::make_unique<TableSink>(database, control, std::move(plan), request, context);
  ARROW_RETURN_NOT_OK(sink->Begin());
  return sink;
}

}  // namespace bowshot::sql

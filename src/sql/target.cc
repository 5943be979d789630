#include "sql/target.h"

#include <string>
#include <utility>
#include <vector>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/context.h"
#include "core/error.h"
#include "core/types.h"
#include "sql/control.h"
#include "sql/indexes.h"
#include "sql/load_options.h"
#include "sql/load_plan.h"
#include "sql/publish.h"
#include "sql/select.h"
#include "sql/sink.h"

namespace bowshot::sql {
namespace {

// Returns the statements of a load in which no key is NULL and no column proves too narrow.
arrow::Result<std::vector<std::string>> StatementsOf(const LoadPlan& plan) {
  const Script opening = OpeningScript(plan);
  const Script loading = {{"-- rows are loaded into " + plan.dialect->Quote(plan.stage)}};
  ARROW_ASSIGN_OR_RAISE(const Script closing, ClosingScript(plan, {}));
  const Script cleanup = CleanupScript(plan, /*published=*/true);
  std::vector<std::string> statements;
  for (const Script* script : {&opening, &loading, &closing, &cleanup}) {
    for (const Step& step : *script) statements.push_back(step.statement);
  }
  return statements;
}

class TableTarget final : public Target {
 public:
  TableTarget(std::unique_ptr<Database> database, LoadRules rules, bool dry_run, Context& context)
      : database_(std::move(database)),
        control_(*database_, context),
        rules_(std::move(rules)),
        dry_run_(dry_run),
        context_(context) {}

  arrow::Status Inspect(const TableName& name) {
    return control_.Inspect(name, /*lock=*/!dry_run_).Value(&table_);
  }

  TargetTraits traits() const override {
    const bool stays = rules_.schema_changes != SchemaChanges::kRecreate;
    return {.resource = database_->Resource(table_.name),
            .existing = stays ? FieldsOf(table_.columns) : arrow::FieldVector{},
            .native = database_->traits().native};
  }

  arrow::Result<std::shared_ptr<arrow::Scalar>> Watermark() override {
    const auto index = FindColumn(FieldsOf(table_.columns), context_.job().update_key);
    // To tell what the source no longer has, all that it has must be read.
    if (!index || rules_.delete_missing != DeleteMissing::kNo) return nullptr;
    const Dialect& dialect = database_->dialect();
    const auto& field = table_.columns[*index].field;
    const std::string column = dialect.Quote(field->name());
    // Qualified, or ORDER BY might mean the column of the result.
    const std::string order =
        dialect.Ordered(dialect.Quote(table_.name.name) + "." + column, *field);
    const Select highest{.from = dialect.Quote(table_.name),
                         .columns = {column},
                         .conditions = {column + " IS NOT NULL"},
                         .order_by = order + " DESC",
                         .limit = 1};
    auto watermark = control_.Value(highest.ToSql(dialect), field);
    return watermark.ok() ? watermark
                          : Within("reading the target's highest update key", watermark.status());
  }

  arrow::Result<Landing> Accept(const std::shared_ptr<arrow::Schema>& offered) override {
    // A load that was given up may have lost the lock, and the table may have changed since.
    if (std::exchange(attempted_, false)) ARROW_RETURN_NOT_OK(Inspect(table_.name));
    LoadRules rules = rules_;
    if (rules.schema_changes != SchemaChanges::kRecreate) {
      ARROW_ASSIGN_OR_RAISE(rules.indexes, MissingIndexes(control_.session(), database_->dialect(),
                                                          table_, rules_.indexes));
    }
    ARROW_ASSIGN_OR_RAISE(plan_,
                          PlanLoad(*database_, context_.job(), rules, table_, offered->fields()));
    Landing landing{.lanes = database_->Lanes(plan_.StagedColumns())};
    arrow::FieldVector fields;
    for (const LoadColumn& column : plan_.columns) {
      fields.push_back(column.staged.field);
      landing.type_names.push_back(column.held.value_or(column.staged).type_name);
    }
    landing.schema = arrow::schema(std::move(fields));
    ARROW_ASSIGN_OR_RAISE(landing.statements, StatementsOf(plan_));
    return landing;
  }

  arrow::Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) override {
    attempted_ = true;
    return sql::OpenSink(*database_, control_, plan_, request, context_);
  }

 private:
  const std::unique_ptr<Database> database_;
  Control control_;
  const LoadRules rules_;
  const bool dry_run_;
  Context& context_;
  Table table_;
  LoadPlan plan_;
  bool attempted_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> MakeTarget(std::unique_ptr<Database> database,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(LoadRules rules, LoadRules::Of(context));
  ARROW_ASSIGN_OR_RAISE(const TableName name, TableName::Parse(request.table));
  auto target = std::make_unique<TableTarget>(std::move(database), std::move(rules),
                                              request.dry_run, context);
  ARROW_RETURN_NOT_OK(target->Inspect(name));
  return target;
}

}  // namespace bowshot::sql

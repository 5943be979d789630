#include "sql/load_plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::sql {
namespace {

using Duplicates = LoadPlan::Duplicates;

constexpr size_t kMaxKeyColumns = 32;
constexpr std::string_view kDeletedAt = "_sling_deleted_at";

// Returns the columns that the source marks as its primary key, in the key's order.
std::vector<int> LabelledKey(const arrow::FieldVector& fields) {
  std::multimap<int64_t, int> columns;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (const auto label = Label(*fields[i], kPrimaryKeyKey)) {
      columns.emplace(ParseInteger(*label).value_or(0), i);
    }
  }
  std::vector<int> key;
  for (const auto& [position, column] : columns) {
    if (position != std::ssize(key) + 1) return {};
    key.push_back(column);
  }
  return key;
}

arrow::Result<std::vector<int>> NamedKey(const arrow::FieldVector& fields,
                                         const std::vector<std::string>& names) {
  if (names.size() > kMaxKeyColumns) return UsageError("--primary-key takes at most 32 columns");
  std::vector<int> key;
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int index, RequireColumn(fields, name, "--primary-key"));
    if (std::ranges::count(key, index) == 0) key.push_back(index);
  }
  return key;
}

// Whether the source's own constraint rules out two rows with one key. A file's label proves
// nothing: there may be several files.
bool KeyIsUnique(const Job& job, const arrow::FieldVector& offered, const std::vector<int>& key) {
  const std::vector<int> labelled = LabelledKey(offered);
  return !job.table.empty() && !labelled.empty() && std::ranges::all_of(labelled, [&](int column) {
    return !offered[column]->nullable() && std::ranges::count(key, column) == 1;
  });
}

arrow::Status ChooseKey(const Job& job, const arrow::FieldVector& offered, LoadPlan& plan) {
  // A table that gathers the versions of a row cannot have the source's key.
  if (job.mode != Mode::kSnapshot) {
    ARROW_ASSIGN_OR_RAISE(plan.key, NamedKey(offered, job.primary_key));
  }
  const Action action = plan.rules.action;
  if (plan.key.empty() && action == Action::kReplace) plan.key = LabelledKey(offered);
  if (!job.update_key.empty()) {
    ARROW_ASSIGN_OR_RAISE(plan.update_key, RequireColumn(offered, job.update_key, "--update-key"));
  }
  const bool newest_wins =
      action == Action::kMerge || (action == Action::kReplace && plan.update_key);
  if (newest_wins && !KeyIsUnique(job, offered, plan.key))
    plan.duplicates = Duplicates::kKeepNewest;
  return arrow::Status::OK();
}

// Emptying a table would fail on the rows that point at it, or delete them too. So the rows that
// stay are updated in place.
arrow::Status ReplaceByMerge(const Job& job, const arrow::FieldVector& offered, LoadPlan& plan) {
  const auto key = NamedKey(offered, plan.table.primary_key);
  if (plan.creates || !key.ok() || key->empty()) {
    return arrow::Status::Invalid(
        "other tables refer to ", Quote(plan.table.name.name),
        ", so its rows can be replaced only by way of its primary key, which the source must "
        "have. ",
        "Use --mode incremental --primary-key COLUMNS --delete-missing hard.");
  }
  plan.key = *key;
  plan.rules.action = Action::kMerge;
  plan.rules.delete_missing = DeleteMissing::kHard;
  if (plan.duplicates == Duplicates::kLeave && !KeyIsUnique(job, offered, plan.key)) {
    plan.duplicates = Duplicates::kRefuse;
  }
  return arrow::Status::OK();
}

arrow::Status CheckUpdateKey(const arrow::FieldVector& offered, const LoadPlan& plan) {
  const LoadColumn& column = plan.columns[*plan.update_key];
  const arrow::Type::type id = offered[*plan.update_key]->type()->id();
  if ((arrow::is_numeric(id) || arrow::is_decimal(id)) && IsText(*column.staged.field->type())) {
    return arrow::Status::Invalid("the update key ", Quote(column.name()),
                                  " is a number, but text in the target, where 10 sorts before 9. ",
                                  "Give the target's column a numeric type.");
  }
  if (plan.rules.action == Action::kAppendUnseen && !plan.creates && !column.held) {
    return arrow::Status::Invalid("the target has no column ", Quote(column.name()),
                                  " to tell which rows it holds. Load it once with --mode ",
                                  "full-refresh, or give --primary-key.");
  }
  return arrow::Status::OK();
}

arrow::Status PlanSoftDelete(const arrow::FieldVector& offered, LoadPlan& plan) {
  if (FindColumn(offered, kDeletedAt)) {
    return UsageError(
        "--delete-missing soft sets _sling_deleted_at, which the source has too. "
        "Leave it out with --select");
  }
  LoadColumn& stamp = plan.deleted_at.emplace();
  if (const auto index = FindColumn(FieldsOf(plan.table.columns), kDeletedAt)) {
    stamp.staged = stamp.held.emplace(plan.table.columns[*index]);
    return arrow::Status::OK();
  }
  const auto type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  return plan.dialect->new_column(arrow::field(std::string(kDeletedAt), type), false)
      .Value(&stamp.staged);
}

// Gives the columns of each index the target's spelling.
arrow::Status SpellIndexes(LoadPlan& plan) {
  arrow::FieldVector fields = plan.creates ? arrow::FieldVector{} : FieldsOf(plan.table.columns);
  for (const LoadColumn& column : plan.columns) {
    if (!column.held) fields.push_back(column.staged.field);
  }
  for (Index& index : plan.rules.indexes) {
    for (std::string& name : index.columns) {
      ARROW_ASSIGN_OR_RAISE(const int column,
                            RequireColumn(fields, name, index.unique ? "--unique" : "--index"));
      name = fields[column]->name();
    }
  }
  return arrow::Status::OK();
}

arrow::Status PlanColumns(const arrow::FieldVector& offered, LoadPlan& plan) {
  const Dialect& dialect = *plan.dialect;
  std::vector<int> indexed = plan.key;
  for (const Index& index : plan.rules.indexes) {
    for (const std::string& name : index.columns)
      indexed.push_back(FindColumn(offered, name).value_or(-1));
  }
  ARROW_ASSIGN_OR_RAISE(plan.columns, plan.creates
                                          ? NewColumns(dialect, offered, indexed)
                                          : MatchColumns(dialect, offered, indexed, plan.table,
                                                         plan.rules.schema_changes));
  ARROW_RETURN_NOT_OK(SpellIndexes(plan));
  if (plan.update_key) ARROW_RETURN_NOT_OK(CheckUpdateKey(offered, plan));
  if (plan.rules.delete_missing == DeleteMissing::kSoft) {
    ARROW_RETURN_NOT_OK(PlanSoftDelete(offered, plan));
  }
  if (plan.duplicates != Duplicates::kLeave ||
      (plan.rules.action == Action::kAppendUnseen && !plan.creates)) {
    const auto field = arrow::field(std::string(kRowColumn), arrow::int64(), false);
    ARROW_ASSIGN_OR_RAISE(plan.row_column, dialect.new_column(field, false));
  }
  return arrow::Status::OK();
}

Route RouteIntoNewTable(const LoadPlan& plan, int max_loaders) {
  const Dialect& dialect = *plan.dialect;
  if (plan.rules.strategy == MergeStrategy::kUpdate || plan.deleted_at) return Route::kScratch;
  const bool renames = !dialect.rename_table.empty() && !dialect.single_writer;
  // Dropping the old table first would keep its readers waiting for the whole load.
  if (renames && (max_loaders > 1 || plan.table.exists)) return Route::kRename;
  if (dialect.transactions && dialect.transactional_ddl) return Route::kDirect;
  return renames ? Route::kRename : Route::kScratch;
}

Route RouteIntoTable(const LoadPlan& plan, const Job& job) {
  const Dialect& dialect = *plan.dialect;
  const auto any = [&](auto property) { return std::ranges::any_of(plan.columns, property); };
  if (plan.rules.action == Action::kMerge || any(&LoadColumn::may_widen) ||
      any(&LoadColumn::generated)) {
    return Route::kScratch;
  }
  if (plan.rules.action == Action::kReplace && !plan.truncates && plan.table.swappable &&
      !dialect.clone_table.empty() && plan.rules.pre_sql.empty()) {
    return Route::kRename;
  }
  // ALTER TABLE commits, or locks readers out, so it waits until all rows are at hand.
  const bool alters = any([](const LoadColumn& column) { return !column.held; }) ||
                      (!plan.rules.indexes.empty() && !dialect.transactional_ddl);
  return alters || job.verify || !dialect.transactions ? Route::kScratch : Route::kDirect;
}

void ChooseRoute(const Job& job, int max_loaders, LoadPlan& plan) {
  const Dialect& dialect = *plan.dialect;
  if (!plan.row_column && !dialect.always_stage) {
    plan.route = plan.creates ? RouteIntoNewTable(plan, max_loaders) : RouteIntoTable(plan, job);
  }
  if (plan.route != Route::kDirect && !dialect.single_writer) plan.loaders = max_loaders;

  plan.stage = plan.spare = plan.table.name;
  plan.spare.name = StagingPrefix(plan.table.name) + RandomHex(12);
  if (plan.route != Route::kDirect)
    plan.stage.name = StagingPrefix(plan.table.name) + RandomHex(12);
  if (plan.route == Route::kScratch && !dialect.scratch_schema.empty()) {
    plan.stage = {.schema = std::string(dialect.scratch_schema), .name = plan.stage.name};
  }
}

arrow::Status CheckAllowed(const Job& job, const LoadPlan& plan) {
  const Dialect& dialect = *plan.dialect;
  const std::string name = Quote(plan.table.name.name);
  if (!plan.table.exists)
    return CheckName(dialect, plan.table.name.name, "Choose another with --into.");
  if (job.mode == Mode::kCreate) {
    return arrow::Status::Invalid("table ", name,
                                  " already exists. Say what to do with it: --mode ",
                                  "full-refresh, truncate, append, snapshot or incremental.");
  }
  if (plan.creates && !(dialect.transactions && dialect.transactional_ddl) &&
      dialect.swap_tables.empty()) {
    return arrow::Status::Invalid("this database cannot replace table ", name,
                                  " in one step. Drop it first.");
  }
  if (plan.table.referenced && plan.rules.strategy == MergeStrategy::kDeleteInsert) {
    return arrow::Status::Invalid("other tables refer to ", name,
                                  ", and deleting a row may delete ",
                                  "theirs. Use --merge-strategy update_insert.");
  }
  return arrow::Status::OK();
}

}  // namespace

std::vector<Column> LoadPlan::StagedColumns() const {
  std::vector<Column> staged;
  for (const LoadColumn& column : columns) {
    staged.push_back(column.staged);
    if (route == Route::kScratch) staged.back().identity = staged.back().generated = false;
  }
  if (row_column) staged.push_back(*row_column);
  return staged;
}

std::vector<std::string> LoadPlan::KeyNames() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const int column : key) names.push_back(columns[column].name());
  return names;
}

void Findings::Add(const Findings& other) {
  rows += other.rows;
  keys.Add(other.keys);
  null_keys.insert(other.null_keys.begin(), other.null_keys.end());
  too_narrow.insert(other.too_narrow.begin(), other.too_narrow.end());
}

std::string StableHash(std::string_view text) {
  // FNV-1a.
  uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100'0000'01b3;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[hash >> shift & 15];
  return digits;
}

std::string StagingPrefix(const TableName& table) {
  return std::string(kStagingPrefix) + StableHash(table.ToString()) + "_";
}

arrow::Result<LoadPlan> PlanLoad(const Database& database, const Job& job, const LoadRules& rules,
                                 const Table& table, const arrow::FieldVector& offered) {
  LoadPlan plan{.dialect = &database.dialect(),
                .rules = rules,
                .table = table,
                .creates = !table.exists || rules.schema_changes == SchemaChanges::kRecreate};
  plan.truncates =
      job.mode == Mode::kTruncate && table.truncatable && !plan.dialect->truncate.empty();
  ARROW_RETURN_NOT_OK(CheckAllowed(job, plan));
  ARROW_RETURN_NOT_OK(ChooseKey(job, offered, plan));
  if (rules.action == Action::kReplace && table.referenced) {
    ARROW_RETURN_NOT_OK(ReplaceByMerge(job, offered, plan));
  }
  ARROW_RETURN_NOT_OK(PlanColumns(offered, plan));
  ChooseRoute(job, database.traits().max_loaders, plan);

  // A table that is made before its rows are seen has its key whatever they hold.
  if (plan.creates && plan.route != Route::kScratch) {
    for (const int column : plan.key) {
      auto& field = plan.columns[column].staged.field;
      field = field->WithNullable(false);
    }
  }
  return plan;
}

}  // namespace bowshot::sql

#include "sql/publish.h"

#include <string>
#include <utility>
#include <vector>

#include <arrow/type.h>

#include "core/strings.h"
#include "sql/indexes.h"
#include "sql/merge.h"

namespace bowshot::sql {
namespace {

bool HasAtomicDdl(const Dialect& dialect) {
  return dialect.transactions && dialect.transactional_ddl;
}

// Where DDL commits, a new table is filled under another name and then renamed.
bool FillsSpare(const LoadPlan& plan) {
  return plan.route == Route::kScratch && plan.creates && !HasAtomicDdl(*plan.dialect) &&
         !plan.dialect->rename_table.empty();
}

class ScriptWriter {
 public:
  ScriptWriter(const LoadPlan& plan, Findings findings)
      : plan_(plan),
        dialect_(*plan.dialect),
        target_(plan.table.name),
        findings_(std::move(findings)) {
    // No primary key can hold NULL.
    if (plan.creates && findings_.null_keys.size() == 1) key_ = plan.KeyNames();
    if (!plan.creates && plan.route == Route::kRename) key_ = plan.table.primary_key;
  }

  Script Opening() && {
    if (plan_.route == Route::kDirect || dialect_.single_writer) Begin();
    if (!plan_.table.schema_exists && !dialect_.create_schema.empty()) {
      const TableName schema{.schema = target_.catalog, .name = target_.schema};
      Add(Fill(dialect_.create_schema, {{"schema", dialect_.Quote(schema)}}));
    }
    if (plan_.route == Route::kDirect) PreSql();
    if (plan_.route == Route::kDirect && IndexesFirst()) AddIndexes(target_);
    if (plan_.route == Route::kScratch) {
      CreateScratch();
    } else if (plan_.creates) {
      Create(plan_.stage);
    } else if (plan_.route == Route::kRename) {
      Add(Fill(dialect_.clone_table,
               {{"table", dialect_.Quote(target_)}, {"new", dialect_.Quote(plan_.stage)}}));
      Alter(plan_.stage);
    } else if (plan_.rules.action == Action::kReplace) {
      EmptyTarget(plan_, script_);
    }
    return std::move(script_);
  }

  arrow::Result<Script> Closing() && {
    if (plan_.route == Route::kDirect) {
      AddKey(target_);
      if (!IndexesFirst()) AddIndexes(target_);
      AfterLoad();
      Commit();
    } else if (plan_.route == Route::kRename) {
      PutInPlace(plan_.stage, plan_.spare);
    } else {
      PrepareStage(plan_, findings_, script_);
      ARROW_RETURN_NOT_OK(plan_.creates ? MoveIntoNewTable() : MoveIntoTable());
    }
    return std::move(script_);
  }

 private:
  void Add(std::string statement) { script_.push_back({std::move(statement)}); }
  void Add(std::string_view pattern, const TableName& table, const Column& column,
           std::string_view attributes) {
    Add(Fill(pattern, {{"table", dialect_.Quote(table)},
                       {"column", dialect_.Quote(column.field->name())},
                       {"type", column.type_name},
                       {"attributes", attributes}}));
  }
  void Begin() { script_.push_back({.statement = "BEGIN", .kind = Step::Kind::kBegin}); }
  void Commit() { script_.push_back({.statement = "COMMIT", .kind = Step::Kind::kCommit}); }
  // With a single writer, the opening script has begun the one transaction.
  void BeginPublishing() {
    if (!dialect_.single_writer) Begin();
  }
  void Drop(const TableName& table) { script_.push_back(DropTable(dialect_, table)); }

  std::string NotNull(const arrow::Field& field) const {
    if (field.nullable()) return "";
    const std::string name = target_.name + "_" + field.name() + "_not_null";
    if (!CheckName(dialect_, name, "").ok()) return " NOT NULL";
    return " " + Fill(dialect_.not_null, {{"name", dialect_.Quote(name)}});
  }

  void CreateAs(std::string_view pattern, const TableName& table, std::vector<Column> columns,
                const std::string& constraint) {
    std::vector<std::string> definitions;
    definitions.reserve(columns.size());
    for (const Column& column : columns) {
      definitions.push_back(dialect_.Quote(column.field->name()) +
                            (column.type_name.empty() ? "" : " ") + column.type_name +
                            NotNull(*column.field));
    }
    const bool by_driver = dialect_.create_table.empty();
    script_.push_back(
        {.statement = Fill(
             by_driver ? "-- the driver creates {table} ({columns})" : pattern,
             {{"table", dialect_.Quote(table)}, {"columns", Join(definitions, ", ") + constraint}}),
         .kind = by_driver ? Step::Kind::kCreate : Step::Kind::kExecute,
         .table = table,
         .columns = std::move(columns)});
  }

  void CreateScratch() {
    std::vector<Column> columns = plan_.StagedColumns();
    for (Column& column : columns) column.field = column.field->WithNullable(true);
    CreateAs(dialect_.create_scratch, plan_.stage, std::move(columns), "");
  }

  // Makes the new target, under its own name or another.
  void Create(const TableName& table) {
    if (plan_.table.exists && table.name == target_.name) Drop(target_);
    std::vector<Column> columns;
    for (const LoadColumn& column : plan_.columns) {
      Column& made = columns.emplace_back(column.staged);
      if (std::ranges::count(key_, column.name()) > 0) made.field = made.field->WithNullable(false);
    }
    if (plan_.deleted_at) columns.push_back(plan_.deleted_at->staged);
    const bool declares_key = !key_.empty() && dialect_.add_primary_key.empty();
    CreateAs(dialect_.create_table, table, std::move(columns),
             declares_key ? ", PRIMARY KEY (" + dialect_.QuoteList(key_) + ")" : "");
  }

  void AddKey(const TableName& table) {
    if (key_.empty() || dialect_.add_primary_key.empty()) return;
    Add(Fill(dialect_.add_primary_key,
             {{"table", dialect_.Quote(table)}, {"columns", dialect_.QuoteList(key_)}}));
  }

  bool IndexesFirst() const { return dialect_.indexes_first && !plan_.creates; }

  void AddIndexes(const TableName& table) {
    for (const Index& index : plan_.rules.indexes) {
      Add(Fill(dialect_.add_index, {{"unique", index.unique ? "UNIQUE " : ""},
                                    {"index", dialect_.Quote(IndexName(dialect_, target_, index))},
                                    {"table", dialect_.Quote(table)},
                                    {"name", dialect_.Quote(table.name)},
                                    {"columns", dialect_.QuoteList(index.columns)}}));
    }
  }

  void PreSql() {
    if (plan_.rules.pre_sql.empty()) return;
    script_.push_back({.statement = plan_.rules.pre_sql, .kind = Step::Kind::kExecuteAll});
  }

  void Alter(const TableName& table) {
    for (int i = 0; i < std::ssize(plan_.columns); ++i) {
      const LoadColumn& column = plan_.columns[i];
      if (!column.held) {
        Add(dialect_.add_column, table, column.staged, "");
      } else if (findings_.too_narrow.contains(i)) {
        Add(dialect_.widen_column, table, column.staged, column.held->attributes);
      }
    }
    if (plan_.deleted_at && !plan_.deleted_at->held) {
      Add(dialect_.add_column, table, plan_.deleted_at->staged, "");
    }
  }

  void AfterLoad() {
    if (plan_.creates) return;
    for (const std::string& statement : plan_.table.after_load) Add(statement);
  }

  void Rename(const TableName& table) {
    Add(Fill(dialect_.rename_table, {{"table", dialect_.Quote(table)},
                                     {"new", dialect_.Quote(target_)},
                                     {"name", dialect_.Quote(target_.name)}}));
  }

  // Makes `filled` the target. The old table may be left under the name `old`.
  void PutInPlace(const TableName& filled, const TableName& old) {
    if (HasAtomicDdl(dialect_)) return PutInPlaceByTransaction(filled, old.name);
    AddKey(filled);
    AddIndexes(filled);
    PreSql();
    if (!plan_.table.exists) return Rename(filled);
    Add(Fill(dialect_.swap_tables, {{"table", dialect_.Quote(target_)},
                                    {"old", dialect_.Quote(old)},
                                    {"new", dialect_.Quote(filled)}}));
  }

  void PutInPlaceByTransaction(const TableName& filled, const std::string& interim_name) {
    // Readers wait from the drop to the commit, so the key is best built before.
    const bool key_first =
        !key_.empty() && !plan_.table.key_name.empty() && !dialect_.add_primary_key.empty();
    const auto name_key = [&](std::string_view pattern, const TableName& table) {
      Add(Fill(pattern, {{"table", dialect_.Quote(table)},
                         {"columns", dialect_.QuoteList(key_)},
                         {"old", dialect_.Quote(interim_name)},
                         {"new", dialect_.Quote(plan_.table.key_name)}}));
    };
    if (key_first) name_key(dialect_.add_named_key, filled);
    Begin();
    PreSql();
    if (plan_.table.exists) Drop(target_);
    Rename(filled);
    if (key_first) {
      name_key(dialect_.rename_key, target_);
    } else {
      AddKey(target_);
    }
    AddIndexes(target_);
    AfterLoad();
    Commit();
  }

  arrow::Status MoveIntoNewTable() {
    const bool atomic = HasAtomicDdl(dialect_);
    const TableName& table = FillsSpare(plan_) ? plan_.spare : target_;
    if (atomic) BeginPublishing();
    if (!FillsSpare(plan_)) PreSql();
    Create(table);
    if (plan_.rules.strategy != MergeStrategy::kUpdate) InsertStage(plan_, table, script_);
    if (atomic || FillsSpare(plan_)) Drop(plan_.stage);
    if (FillsSpare(plan_)) {
      PutInPlace(table, plan_.stage);
    } else {
      AddKey(table);
      AddIndexes(table);
    }
    if (atomic) Commit();
    return arrow::Status::OK();
  }

  arrow::Status MoveIntoTable() {
    const bool atomic = HasAtomicDdl(dialect_);
    if (!atomic) {
      Alter(target_);
      AddIndexes(target_);
    }
    if (dialect_.transactions) BeginPublishing();
    PreSql();
    if (atomic) Alter(target_);
    if (atomic && IndexesFirst()) AddIndexes(target_);
    ARROW_RETURN_NOT_OK(ApplyStage(plan_, findings_, script_));
    if (!dialect_.transactions) return RequireOneChange();
    if (atomic && !IndexesFirst()) AddIndexes(target_);
    AfterLoad();
    if (atomic) Drop(plan_.stage);
    Commit();
    return arrow::Status::OK();
  }

  arrow::Status RequireOneChange() const {
    const LoadRules& rules = plan_.rules;
    const bool only_inserts =
        rules.action == Action::kMerge
            ? rules.strategy == MergeStrategy::kInsert && rules.delete_missing == DeleteMissing::kNo
            : rules.action != Action::kReplace;
    if (only_inserts && rules.pre_sql.empty()) return arrow::Status::OK();
    return arrow::Status::Invalid(
        "the target has no transactions, so this load could leave ", Quote(target_.name),
        " half changed. Use --mode append, --merge-strategy insert, or a new table with --into.");
  }

  const LoadPlan& plan_;
  const Dialect& dialect_;
  const TableName& target_;
  const Findings findings_;
  std::vector<std::string> key_;  // Of the table that the load makes, if it makes one.
  Script script_;
};

}  // namespace

Script OpeningScript(const LoadPlan& plan) { return ScriptWriter(plan, {}).Opening(); }

arrow::Result<Script> ClosingScript(const LoadPlan& plan, const Findings& findings) {
  return ScriptWriter(plan, findings).Closing();
}

Script CleanupScript(const LoadPlan& plan, bool published) {
  const Dialect& dialect = *plan.dialect;
  if (plan.route == Route::kDirect || (published ? HasAtomicDdl(dialect) : dialect.single_writer)) {
    return {};
  }
  const bool renames = plan.route == Route::kRename;
  Script script;
  if (!(published && renames)) script.push_back(DropTable(dialect, plan.stage));
  if (published ? renames && plan.table.exists : FillsSpare(plan)) {
    script.push_back(DropTable(dialect, plan.spare));
  }
  return script;
}

Step DropTable(const Dialect& dialect, const TableName& table) {
  return {Fill(dialect.drop_table, {{"table", dialect.Quote(table)}})};
}

}  // namespace bowshot::sql

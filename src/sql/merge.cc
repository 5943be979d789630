#include "sql/merge.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/cast.h"
#include "core/strings.h"
#include "sql/insert.h"
#include "sql/select.h"

namespace bowshot::sql {
namespace {

using Strings = std::vector<std::string>;

std::string Where(const Strings& conditions) {
  return conditions.empty() ? "" : " WHERE " + Join(conditions, " AND ");
}

bool MatchesByPrimaryKey(const LoadPlan& plan, const Findings& findings) {
  return findings.null_keys.size() == 1 &&
         std::ranges::is_permutation(plan.KeyNames(), plan.table.primary_key) &&
         std::ranges::none_of(plan.key, [&](int column) { return plan.columns[column].may_widen; });
}

// DELETE would have to look the target's rows up in the stage, which has no index.
bool LooksUp(const LoadPlan& plan, const Findings& findings) {
  return !plan.dialect->begin_lookups.empty() &&
         plan.rules.strategy != MergeStrategy::kDeleteInsert && MatchesByPrimaryKey(plan, findings);
}

// Writes the statements over one plan's stage and target. The target never has an alias, which
// not every database allows in UPDATE and DELETE.
class Statements {
 public:
  explicit Statements(const LoadPlan& plan)
      : plan_(plan),
        dialect_(*plan.dialect),
        target_(dialect_.Quote(plan.table.name)),
        stage_(dialect_.Quote(plan.stage)),
        aliased_stage_(stage_ + " " + std::string(kAlias)),
        row_(dialect_.Quote(kRowColumn)) {}

  Step DropDuplicates() const {
    std::string newest_first;
    if (plan_.update_key) {
      const LoadColumn& column = plan_.columns[*plan_.update_key];
      newest_first = "CASE WHEN " + Name(column) + " IS NULL THEN 1 ELSE 0 END, " +
                     Ordered(Name(column), column) + " DESC, ";
    }
    const std::string key = dialect_.QuoteList(plan_.KeyNames());
    Step step{DropRows("SELECT " + row_ + ", ROW_NUMBER() OVER (PARTITION BY " + key +
                           " ORDER BY " + newest_first + row_ + " DESC) AS place FROM " + stage_,
                       "place > 1"),
              "duplicate keys dropped"};
    if (plan_.duplicates == LoadPlan::Duplicates::kRefuse) {
      step.refusal = "the source has several rows for one value of the target's primary key, " +
                     key + ". To keep the newest, give --primary-key and --update-key.";
    }
    return step;
  }

  Step Insert(const TableName& table, const Strings& conditions) const {
    std::vector<Column> columns;
    Strings values;
    for (const LoadColumn& column : plan_.columns) {
      if (column.generated()) continue;
      columns.push_back(column.held.value_or(column.staged));
      values.push_back(New(column));
    }
    return {InsertInto(dialect_, table, columns) + " SELECT " + Join(values, ", ") + " FROM " +
                aliased_stage_ + Where(conditions),
            kRowsInserted};
  }

  arrow::Status Merge(const Findings& findings, Script& script) const {
    if (findings.null_keys.size() > kMaxNullKeys) {
      return arrow::Status::Invalid("the columns of --primary-key are NULL in more than ",
                                    kMaxNullKeys, " combinations. Choose a key without NULLs.");
    }
    Strings matches;
    for (const uint32_t nulls : findings.null_keys) matches.push_back(SameKey(nulls));

    // Deleting comes first, since a new row may take a unique value from one that is gone.
    ARROW_RETURN_NOT_OK(DeleteMissingRows(matches, script));
    const bool looks_up = LooksUp(plan_, findings);
    if (looks_up) script.push_back({std::string(dialect_.begin_lookups)});
    const MergeStrategy strategy = plan_.rules.strategy;
    Strings unmatched;
    for (const std::string& match : matches) {
      if (strategy == MergeStrategy::kDeleteInsert) {
        script.push_back({"DELETE FROM " + target_ + " WHERE " + InStage(match), kRowsDeleted});
        continue;
      }
      if (strategy != MergeStrategy::kInsert) UpdateChanged(match, script);
      unmatched.push_back("NOT EXISTS (SELECT 1 FROM " + target_ + " WHERE " + match + ")");
    }
    if (strategy != MergeStrategy::kUpdate) {
      script.push_back(Insert(plan_.table.name, unmatched));
      // Each staged row then updates one row at most.
      if (MatchesByPrimaryKey(plan_, findings)) script.back().idle_after_updates = findings.rows;
    }
    if (looks_up) script.push_back({std::string(dialect_.end_lookups)});
    return arrow::Status::OK();
  }

  // Rows that tie with the watermark, lie within the look-back or have a NULL update key are read
  // again. Without a key they are known by their values: of n equal staged rows, as many are
  // dropped as the target holds. The target loses nothing, even if the source has.
  arrow::Status AppendUnseen(const Findings& findings, Script& script) const {
    const LoadColumn& key = plan_.columns[*plan_.update_key];
    Strings read_again;
    Strings asked_for;  // A source may err on the side of reading more.
    if (findings.range) {
      ARROW_ASSIGN_OR_RAISE(asked_for.emplace_back(),
                            InRange(dialect_, New(key), *key.staged.field, *findings.range));
      ARROW_ASSIGN_OR_RAISE(read_again.emplace_back(),
                            InRange(dialect_, Old(key), *key.staged.field, *findings.range));
    }
    FillNewColumns(read_again, script);

    Strings named;
    Strings values;
    for (const LoadColumn& column : plan_.columns) {
      if (!column.held || column.generated()) continue;
      const std::string name = "c" + std::to_string(named.size());
      named.push_back(Name(column) + " AS " + name);
      values.push_back(&column == &key ? Ordered(name, key) : dialect_.Exact(name, column.staged));
    }
    const std::string order = Ordered(Name(key), key);
    const std::string both = "SELECT " + Join(named, ", ") + ", " + row_ + ", 0 AS held FROM " +
                             stage_ + " WHERE " + Name(key) + " IS NULL OR " + order +
                             " <= (SELECT MAX(" + order + ") FROM " + target_ + Where(read_again) +
                             ") UNION ALL SELECT " + Join(named, ", ") + ", -1, 1 FROM " + target_ +
                             Where(read_again);
    const std::string alike = Join(values, ", ");
    script.push_back(
        {DropRows("SELECT " + row_ + ", ROW_NUMBER() OVER (PARTITION BY " + alike +
                      ", held ORDER BY " + row_ + ") AS place, SUM(held) OVER (PARTITION BY " +
                      alike + ") AS copies FROM (" + both + ") bowshot_both",
                  "place <= copies"),
         "rows already loaded"});
    script.push_back(Insert(plan_.table.name, asked_for));
    return arrow::Status::OK();
  }

 private:
  static constexpr std::string_view kAlias = "bowshot_staged";

  std::string Name(const LoadColumn& column) const { return dialect_.Quote(column.name()); }
  std::string New(const LoadColumn& column) const {
    return std::string(kAlias) + "." + Name(column);
  }
  std::string Old(const LoadColumn& column) const {
    return dialect_.Quote(plan_.table.name.name) + "." + Name(column);
  }
  std::string Ordered(const std::string& value, const LoadColumn& column) const {
    return dialect_.Ordered(value, *column.staged.field);
  }
  std::string Differs(const LoadColumn& column) const {
    return Fill(dialect_.distinct, {{"a", dialect_.Exact(Old(column), column.staged)},
                                    {"b", dialect_.Exact(New(column), column.staged)}});
  }
  std::string InStage(const std::string& condition) const {
    return "EXISTS (SELECT 1 FROM " + aliased_stage_ + " WHERE " + condition + ")";
  }
  std::string Same(const LoadColumn& column, bool null) const {
    return null ? Old(column) + " IS NULL AND " + New(column) + " IS NULL"
                : Old(column) + " = " + New(column);
  }

  // Matches the rows in which just these key columns are NULL. Unlike a null-safe equality, every
  // database can hash this, or look it up in an index.
  std::string SameKey(uint32_t nulls) const {
    Strings parts;
    for (size_t i = 0; i < plan_.key.size(); ++i) {
      parts.push_back(Same(plan_.columns[plan_.key[i]], (nulls >> i & 1) != 0));
    }
    return Join(parts, " AND ");
  }

  std::string DropRows(const std::string& ranked, const std::string& condition) const {
    return "DELETE FROM " + stage_ + " WHERE " + row_ + " IN (SELECT " + row_ + " FROM (" + ranked +
           ") bowshot_ranked WHERE " + condition + ")";
  }

  std::string Update(const std::vector<const LoadColumn*>& columns,
                     const std::string& match) const {
    using Form = Dialect::UpdateForm;
    const Form form = dialect_.update_form;
    const std::string of_match = " FROM " + aliased_stage_ + " WHERE " + match + ")";
    Strings assignments;
    for (const LoadColumn* column : columns) {
      const std::string value =
          form == Form::kSubquery ? "(SELECT " + New(*column) + of_match : New(*column);
      assignments.push_back((form == Form::kJoin ? Old(*column) : Name(*column)) + " = " + value);
    }
    const std::string set = " SET " + Join(assignments, ", ");
    if (form == Form::kJoin)
      return "UPDATE " + target_ + " JOIN " + aliased_stage_ + " ON " + match + set;
    if (form == Form::kFrom)
      return "UPDATE " + target_ + set + " FROM " + aliased_stage_ + " WHERE " + match;
    return "UPDATE " + target_ + set + " WHERE " + InStage(match);
  }

  void UpdateChanged(std::string match, Script& script) const {
    std::vector<const LoadColumn*> columns;
    Strings differences;
    for (int i = 0; i < std::ssize(plan_.columns); ++i) {
      const LoadColumn& column = plan_.columns[i];
      if (std::ranges::count(plan_.key, i) > 0 || column.generated() ||
          (column.held && column.held->identity)) {
        continue;
      }
      columns.push_back(&column);
      differences.push_back(Differs(column));
    }
    if (columns.empty()) return;
    if (!dialect_.distinct.empty()) match += " AND (" + Join(differences, " OR ") + ")";
    script.push_back({Update(columns, match), kRowsUpdated});
  }

  arrow::Status DeleteMissingRows(const Strings& matches, Script& script) const {
    if (plan_.rules.delete_missing == DeleteMissing::kNo) return arrow::Status::OK();
    Strings missing;
    for (const std::string& match : matches) missing.push_back("NOT " + InStage(match));
    if (!plan_.rules.delete_where.empty()) missing.push_back(Enclose(plan_.rules.delete_where));
    if (!plan_.deleted_at) {
      script.push_back({"DELETE FROM " + target_ + Where(missing), kRowsDeleted});
      return arrow::Status::OK();
    }
    const LoadColumn& stamp = *plan_.deleted_at;
    const std::string set = "UPDATE " + target_ + " SET " + Name(stamp) + " = ";
    ARROW_ASSIGN_OR_RAISE(const std::string now, Now(*stamp.staged.field));
    missing.push_back(Old(stamp) + " IS NULL");
    script.push_back({set + now + Where(missing), "rows marked deleted"});
    for (const std::string& match : matches) {
      script.push_back(
          {set + "NULL" + Where({Old(stamp) + " IS NOT NULL", InStage(match)}), "rows restored"});
    }
    return arrow::Status::OK();
  }

  // In whole seconds, which any column of timestamps can hold. One without a zone gets UTC.
  arrow::Result<std::string> Now(const arrow::Field& field) const {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const auto* type = dynamic_cast<const arrow::TimestampType*>(field.type().get());
    const arrow::TimestampScalar instant(now.time_since_epoch().count(), arrow::TimeUnit::SECOND,
                                         type != nullptr ? type->timezone() : "UTC");
    ARROW_ASSIGN_OR_RAISE(const auto value, CastExactly(instant, field.type(), field.name()));
    return dialect_.Literal(*value, field);
  }

  // Gives the rows that are read again their values for the columns that this run adds. With NULL
  // there, the next run would take them for other rows, and load them twice.
  void FillNewColumns(const Strings& read_again, Script& script) const {
    std::vector<const LoadColumn*> added;
    Strings alike = read_again;
    for (const LoadColumn& column : plan_.columns) {
      if (!column.held) added.push_back(&column);
      if (column.held && !column.generated()) alike.push_back("NOT (" + Differs(column) + ")");
    }
    if (added.empty() || dialect_.distinct.empty()) return;
    for (const bool null : {false, true}) {
      const std::string key = Same(plan_.columns[*plan_.update_key], null);
      script.push_back({Update(added, key + " AND " + Join(alike, " AND ")), kRowsUpdated});
    }
  }

  const LoadPlan& plan_;
  const Dialect& dialect_;
  const std::string target_;
  const std::string stage_;
  const std::string aliased_stage_;
  const std::string row_;
};

}  // namespace

void PrepareStage(const LoadPlan& plan, const Findings& findings, Script& script) {
  const Dialect& dialect = *plan.dialect;
  const std::string stage = dialect.Quote(plan.stage);
  const bool joins = plan.rules.action == Action::kMerge && !plan.creates;
  if (joins && !dialect.create_index.empty()) {
    TableName index = plan.stage;
    index.name += "_key";
    script.push_back(
        {.statement = Fill(dialect.create_index, {{"index", dialect.Quote(index)},
                                                  {"table", stage},
                                                  {"name", dialect.Quote(plan.stage.name)},
                                                  {"columns", dialect.QuoteList(plan.KeyNames())}}),
         .optional = !dialect.single_writer});
  }
  const bool plan_is_fixed =
      LooksUp(plan, findings) && plan.rules.delete_missing == DeleteMissing::kNo;
  if (joins && !plan_is_fixed && !dialect.analyze.empty()) {
    script.push_back({Fill(dialect.analyze,
                           {{"table", stage}, {"columns", dialect.QuoteList(plan.KeyNames())}})});
  }
  if (plan.duplicates != LoadPlan::Duplicates::kLeave)
    script.push_back(Statements(plan).DropDuplicates());
}

arrow::Status ApplyStage(const LoadPlan& plan, const Findings& findings, Script& script) {
  if (plan.rules.action == Action::kMerge) return Statements(plan).Merge(findings, script);
  if (plan.rules.action == Action::kAppendUnseen)
    return Statements(plan).AppendUnseen(findings, script);
  if (plan.rules.action == Action::kReplace) EmptyTarget(plan, script);
  InsertStage(plan, plan.table.name, script);
  return arrow::Status::OK();
}

void InsertStage(const LoadPlan& plan, const TableName& table, Script& script) {
  script.push_back(Statements(plan).Insert(table, {}));
}

void EmptyTarget(const LoadPlan& plan, Script& script) {
  const std::string table = plan.dialect->Quote(plan.table.name);
  script.push_back(
      {plan.truncates ? Fill(plan.dialect->truncate, {{"table", table}}) : "DELETE FROM " + table});
}

}  // namespace bowshot::sql

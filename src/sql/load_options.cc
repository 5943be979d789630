#include "sql/load_options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

// Choices stand in the order of their enumerators.
constexpr Option kMergeStrategy{"merge-strategy", Option::Kind::kChoice,
                                "How rows are merged by --primary-key (default: update_insert)",
                                "update_insert|delete_insert|insert|update"};
constexpr Option kDeleteMissing{"delete-missing", Option::Kind::kChoice,
                                "Delete the rows whose key the source no longer has, or stamp them",
                                "no|hard|soft"};
constexpr Option kDeleteWhere{"delete-where", Option::Kind::kText,
                              "Confine --delete-missing to these rows, in the target's SQL"};
constexpr Option kSchemaChanges{"schema-changes", Option::Kind::kChoice,
                                "How far an existing table may be altered (default: widen)",
                                "none|add|widen|recreate"};

constexpr Option kPreSql{"pre-sql", Option::Kind::kText,
                         "Statements to run in the load's transaction, before the target changes"};
constexpr Option kIndex{"index", Option::Kind::kList,
                        "Indexes to make if they are missing: city,(last_name,first_name)"};
constexpr Option kUnique{"unique", Option::Kind::kList, "Unique indexes, written as for --index"};

constexpr std::array kOptions = {kMergeStrategy, kDeleteMissing, kDeleteWhere, kSchemaChanges,
                                 kPreSql,        kIndex,         kUnique};

template <typename Enum>
std::optional<Enum> Choice(const Options& options, const Option& option) {
  const auto text = options.Text(option);
  if (!text) return std::nullopt;
  const auto choices = SplitList(option.choices, '|');
  return static_cast<Enum>(std::ranges::find(choices, *text) - choices.begin());
}

std::vector<sql::Index> IndexesOf(const Options& options) {
  std::vector<sql::Index> indexes;
  for (const Option* option : {&kUnique, &kIndex}) {
    for (const std::string& item : options.List(*option)) {
      const bool composite = item.size() > 2 && item.starts_with('(') && item.ends_with(')');
      indexes.push_back({composite ? SplitList(item.substr(1, item.size() - 2)) : std::vector{item},
                         option == &kUnique});
    }
  }
  return indexes;
}

sql::Action ActionOf(const Job& job) {
  switch (job.mode) {
    case Mode::kAppend:
    case Mode::kSnapshot:
      return sql::Action::kAppend;
    case Mode::kIncremental:
    case Mode::kBackfill:
      return job.primary_key.empty() ? sql::Action::kAppendUnseen : sql::Action::kMerge;
    default:
      return sql::Action::kReplace;
  }
}

// A row that is not read looks like one that the source no longer has.
arrow::Status CheckReadsAll(const Job& job) {
  constexpr std::string_view kFilter =
      "To mirror a part of the source, make that part the --query, and say which rows of the "
      "target it stands for with --delete-where";
  constexpr std::string_view kDrop = "Leave one of them out";
  const std::tuple<bool, std::string_view, std::string_view> omissions[] = {
      {!job.where.empty(), "--where", kFilter},
      {job.limit.has_value(), "--limit", kDrop},
      {job.offset > 0, "--offset", kDrop},
      {!job.watermark.empty(), "--watermark", kDrop},
      {job.options.contains("rejects"), "--rejects", kDrop},
      {job.query.find("{incremental_value}") != std::string::npos, "{incremental_value}",
       "Use {incremental_where_cond}, which then lets every row through"},
  };
  for (const auto& [present, cause, remedy] : omissions) {
    if (!present) continue;
    return UsageError("--delete-missing with " + std::string(cause) +
                      " would delete rows that the source still has. " + std::string(remedy));
  }
  return arrow::Status::OK();
}

}  // namespace

OptionGroup LoadOptions() { return {"Loading a database", kOptions}; }

arrow::Result<sql::LoadRules> sql::LoadRules::Of(const Context& context) {
  const Job& job = context.job();
  const Options& options = context.options();
  const auto strategy = Choice<MergeStrategy>(options, kMergeStrategy);
  LoadRules rules{
      .action = ActionOf(job),
      .strategy = strategy.value_or(MergeStrategy::kUpdateInsert),
      .delete_missing = Choice<DeleteMissing>(options, kDeleteMissing).value_or(DeleteMissing::kNo),
      .delete_where = options.Text(kDeleteWhere).value_or(""),
      .schema_changes =
          Choice<SchemaChanges>(options, kSchemaChanges).value_or(SchemaChanges::kWiden),
      .pre_sql = options.Text(kPreSql).value_or(""),
      .indexes = IndexesOf(options)};

  const bool merges = rules.action == Action::kMerge;
  const bool deletes = rules.delete_missing != DeleteMissing::kNo;
  const std::pair<bool, const char*> faults[] = {
      {strategy && !merges,
       "--merge-strategy is for --mode incremental or backfill, with --primary-key"},
      {deletes && !(merges && job.mode == Mode::kIncremental),
       "--delete-missing is for --mode incremental with --primary-key"},
      {!deletes && !rules.delete_where.empty(), "--delete-where is for --delete-missing"},
      {rules.schema_changes == SchemaChanges::kRecreate && rules.action != Action::kReplace,
       "--schema-changes recreate is for --mode full-refresh, truncate or definition-only"},
  };
  for (const auto& [present, message] : faults) {
    if (present) return UsageError(message);
  }
  if (deletes) ARROW_RETURN_NOT_OK(CheckReadsAll(job));
  return rules;
}

}  // namespace bowshot

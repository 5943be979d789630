#include "cli/job_flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

using enum Option::Kind;

constexpr Option kTable{"table", kText, "The source table, with its schema if need be"};
constexpr Option kQuery{"query", kText, "A query to read instead of a table"};
constexpr Option kSelect{"select", kList, "Only these columns, in this order"};
constexpr Option kWhere{"where", kText, "Only the rows that meet this SQL condition"};
constexpr Option kLimit{"limit", kInteger, "At most this many rows"};
constexpr Option kColumns{"columns", kList,
                          "Types to cast to, exactly: 'zip:text,total:decimal(12,2)'"};

constexpr Option kInto{"into", kText,
                       "The target table (default: the source's table or file name)"};
// The choices are in the order of their enums.
constexpr Option kMode{
    "mode", kChoice,
    "What to do with rows already in the target (default: create, which refuses them)",
    "create|full-refresh|truncate|append|snapshot|incremental|backfill|definition-only"};
constexpr Option kPrimaryKey{"primary-key", kList, "The columns that identify a row"};
constexpr Option kUpdateKey{"update-key", kText,
                            "The column that grows when a row is added or changed"};
constexpr Option kRange{"range", kList, "For backfill: the first and the last update key"};
constexpr Option kLookBack{
    "look-back", kText, "Read again this far below the watermark, for late commits: 10m, 2h, 1000"};
constexpr Option kVerify{"verify", kFlag, "Read the rows back and compare them before publishing"};

constexpr Option kThreads{"threads", kInteger, "Workers (default: one for each core)"};
constexpr Option kMemory{"memory", kBytes,
                         "Budget for rows in flight (default: 64MiB for each worker)"};
constexpr Option kLane{
    "lane", kChoice,
    "Use bulk interfaces where possible, always or never (default: $BOWSHOT_LANE, or auto)",
    "auto|force|off"};

constexpr std::array kReading = {kTable, kQuery, kSelect, kWhere, kLimit, kColumns};
constexpr std::array kWriting = {kInto, kMode, kPrimaryKey, kUpdateKey, kRange, kLookBack, kVerify};
constexpr std::array kRunning = {kThreads, kMemory, kLane};
constexpr std::array kGroups = {OptionGroup{"What to read", kReading},
                                OptionGroup{"How to write", kWriting},
                                OptionGroup{"Resources", kRunning}};

// An option that is not given has its first choice.
template <typename Enum>
Enum Choice(const Options& flags, const Option& option) {
  const auto choices = SplitList(option.choices, '|');
  const std::string given = flags.Text(option).value_or(choices[0]);
  return static_cast<Enum>(std::ranges::find(choices, given) - choices.begin());
}

arrow::Result<Job::ColumnType> ParseColumnType(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto name = SplitList(text.substr(0, colon));
  if (colon == std::string_view::npos || name.size() != 1) {
    return UsageError("--columns takes NAME:TYPE, as in 'zip:text', not " + Quote(text));
  }
  return Job::ColumnType{name[0], std::string(text.substr(colon + 1))};
}

}  // namespace

std::span<const OptionGroup> JobFlags() { return kGroups; }

arrow::Status ApplyJobFlags(Options::Values values, Job& job) {
  if (const char* lane = std::getenv("BOWSHOT_LANE"); lane && *lane)
    values.emplace(kLane.name, lane);
  for (const auto& [name, value] : values) {
    // An unset shell variable must not turn a filtered copy into a whole one.
    if (Trim(value).empty()) return UsageError("--" + name + " is empty");
  }
  const Options flags(std::move(values));
  ARROW_RETURN_NOT_OK(flags.Validate(kGroups));
  job.table = flags.Text(kTable).value_or("");
  job.query = flags.Text(kQuery).value_or("");
  job.select = flags.List(kSelect);
  job.where = flags.Text(kWhere).value_or("");
  job.limit = flags.Number(kLimit);
  for (const std::string& column : flags.List(kColumns)) {
    ARROW_ASSIGN_OR_RAISE(job.columns.emplace_back(), ParseColumnType(column));
  }
  job.into = flags.Text(kInto).value_or("");
  job.mode = Choice<Mode>(flags, kMode);
  job.primary_key = flags.List(kPrimaryKey);
  job.update_key = flags.Text(kUpdateKey).value_or("");
  job.range = flags.List(kRange);
  job.look_back = flags.Text(kLookBack).value_or("");
  job.verify = flags.Flag(kVerify);
  job.threads = static_cast<int>(std::min<int64_t>(flags.Number(kThreads).value_or(0), 1 << 30));
  job.memory = flags.Number(kMemory).value_or(0);
  job.lane = Choice<LaneSwitch>(flags, kLane);
  return arrow::Status::OK();
}

}  // namespace bowshot::cli

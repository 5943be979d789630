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
constexpr Option kSelect{"select", kList,
                         "Only these columns, in this order: 'id,name as title,addr_*,-secret'"};
constexpr Option kWhere{"where", kText, "Only the rows that meet this SQL condition"};
constexpr Option kLimit{"limit", kInteger, "At most this many rows"};
constexpr Option kOffset{"offset", kInteger, "Skip this many rows first"};

constexpr Option kColumns{"columns", kList,
                          "Types to cast to, exactly: 'zip:text,total:decimal(12,2)'"};

constexpr Option kTransforms{"transforms", kList,
                             "Rewrite text: 'email:trim_space|lower,*:replace_0x00'"};
constexpr Option kCasing{"column-casing", kChoice,
                         "How to name the columns in the target (default: source)",
                         "source|normalize|target|snake|upper|lower|camel"};
constexpr Option kMetadata{
    "metadata", kList,
    "Columns to add: loaded_at, loaded_at_unix, synced_at, stream_url, row_num, row_id, exec_id"};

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
constexpr Option kWatermark{"watermark", kText,
                            "Where an incremental run starts if the target has no rows"};
constexpr Option kVerify{"verify", kFlag, "Read the rows back and compare them before publishing"};

constexpr Option kThreads{"threads", kInteger, "Workers (default: one for each core)"};
constexpr Option kMemory{"memory", kBytes,
                         "Budget for rows in flight (default: 64MiB for each worker)"};
constexpr Option kLane{
    "lane", kChoice,
    "Use bulk interfaces where possible, always or never (default: $BOWSHOT_LANE, or auto)",
    "auto|force|off"};

constexpr std::array kReading = {kTable, kQuery, kSelect, kWhere, kLimit, kOffset};
constexpr std::array kChanging = {kColumns, kTransforms, kCasing, kMetadata};
constexpr std::array kWriting = {kInto,  kMode,     kPrimaryKey, kUpdateKey,
                                 kRange, kLookBack, kWatermark,  kVerify};
constexpr std::array kRunning = {kThreads, kMemory, kLane};
constexpr std::array kGroups = {
    OptionGroup{"What to read", kReading}, OptionGroup{"What to change", kChanging},
    OptionGroup{"How to write", kWriting}, OptionGroup{"Resources", kRunning}};

// An option that is not given has its first choice.
template <typename Enum>
Enum Choice(const Options& flags, const Option& option) {
  const auto choices = SplitList(option.choices, '|');
  const std::string given = flags.Text(option).value_or(choices[0]);
  return static_cast<Enum>(std::ranges::find(choices, given) - choices.begin());
}

// Reads a list of COLUMN:WHAT.
arrow::Result<std::vector<std::pair<std::string, std::string>>> ByColumn(const Options& flags,
                                                                         const Option& option) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& item : flags.List(option)) {
    const size_t colon = item.rfind(':');
    const auto name = SplitList(item.substr(0, colon));
    if (colon == std::string::npos || name.size() != 1) {
      return UsageError("--" + std::string(option.name) + " needs a column and a colon before " +
                        Quote(item) + ". " + std::string(option.help));
    }
    pairs.emplace_back(name[0], item.substr(colon + 1));
  }
  return pairs;
}

}  // namespace

std::span<const OptionGroup> JobFlags() { return kGroups; }

arrow::Status ApplyJobFlags(Options::Values values, Job& job) {
  if (const char* lane = std::getenv("BOWSHOT_LANE"); lane && *lane)
    values.emplace(kLane.name, lane);
  const Options flags(std::move(values));
  ARROW_RETURN_NOT_OK(flags.Validate(kGroups));
  job.table = flags.Text(kTable).value_or("");
  job.query = flags.Text(kQuery).value_or("");
  job.select = flags.List(kSelect);
  job.where = flags.Text(kWhere).value_or("");
  job.limit = flags.Number(kLimit);
  job.offset = flags.Number(kOffset).value_or(0);
  ARROW_ASSIGN_OR_RAISE(const auto types, ByColumn(flags, kColumns));
  for (const auto& [column, type] : types) job.columns.push_back({column, type});
  ARROW_ASSIGN_OR_RAISE(const auto transforms, ByColumn(flags, kTransforms));
  for (const auto& [column, steps] : transforms)
    job.transforms.push_back({column, SplitList(steps, '|')});
  job.column_casing = Choice<Casing>(flags, kCasing);
  job.metadata = flags.List(kMetadata);
  job.into = flags.Text(kInto).value_or("");
  job.mode = Choice<Mode>(flags, kMode);
  job.primary_key = flags.List(kPrimaryKey);
  job.update_key = flags.Text(kUpdateKey).value_or("");
  job.range = flags.List(kRange);
  job.look_back = flags.Text(kLookBack).value_or("");
  job.watermark = flags.Text(kWatermark).value_or("");
  job.verify = flags.Flag(kVerify);
  job.threads = static_cast<int>(std::min<int64_t>(flags.Number(kThreads).value_or(0), 1 << 30));
  job.memory = flags.Number(kMemory).value_or(0);
  job.lane = Choice<LaneSwitch>(flags, kLane);
  return arrow::Status::OK();
}

}  // namespace bowshot::cli

// RunSettings of replication.h.

#include <algorithm>
#include <charconv>

#include "config/replication.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

constexpr std::string_view kUsed =
    "SLING_THREADS,SLING_RETRIES,SLING_TIMEOUT,SLING_ARROW_LANE,SLING_STATE,SLING_ROW_CNT,SLING_"
    "USE_ADBC,"
    "SLING_LOADED_AT_COLUMN,SLING_SYNCED_AT_COLUMN,SLING_STREAM_URL_COLUMN,SLING_ROW_NUM_COLUMN,"
    "SLING_ROW_ID_COLUMN,SLING_EXEC_ID_COLUMN";

constexpr std::string_view kWithoutEffect =
    "SLING_SAMPLE_SIZE,SLING_ALLOW_EMPTY,SLING_KEEP_TEMP,SLING_DIRECT_INSERT,SLING_DUCKDB_COMPUTE,"
    "SLING_ARROW_LANE_BUFFER,SLING_DISABLE_TELEMETRY,SLING_CLI_TOKEN,SLING_LOGGING,SLING_SHOW_"
    "PROGRESS";

arrow::Status CheckNames(const Node& own, std::vector<std::string>& notices) {
  const auto without_effect = SplitList(kWithoutEffect);
  Node settings = own;
  std::erase_if(settings.items, [&](const Node& variable) {
    const bool idle = std::ranges::count(without_effect, variable.key) > 0;
    if (idle) notices.push_back(variable.Problem(variable.key + " has no effect").message());
    return idle || !variable.key.starts_with("SLING_");
  });
  return settings.CheckKeys(SplitList(kUsed));
}

// Gives each variable its line, if the file sets it.
class Reader {
 public:
  Reader(const Environment& environment, const Node& own) : environment_(environment), own_(own) {}

  Node operator[](const std::string& name) const {
    if (!own_[name].is_null()) return own_[name];
    const std::string value = environment_.Get(name);
    return value.empty() ? Node{} : Given(name, value);
  }

  arrow::Result<int> Count(const std::string& name, int otherwise) const {
    const Node node = (*this)[name];
    const int64_t count = node.is_null() ? otherwise : ParseInteger(node.text).value_or(-1);
    if (count < 0 || count > 1024) return node.Problem(name + " takes a whole number up to 1024");
    return static_cast<int>(count);
  }

 private:
  const Environment& environment_;
  const Node& own_;
};

arrow::Status ReadMetadata(const Reader& variables, RunSettings& settings) {
  const Node loaded_at = variables["SLING_LOADED_AT_COLUMN"];
  ARROW_ASSIGN_OR_RAISE(const bool synced, variables["SLING_SYNCED_AT_COLUMN"].Flag());
  settings.stamp_files = loaded_at.is_null() && !synced;
  if (synced) {
    settings.metadata.emplace_back("synced_at");
  } else if (loaded_at.text == "timestamp") {
    settings.metadata.emplace_back("loaded_at");
  } else {
    ARROW_ASSIGN_OR_RAISE(const bool stamped, loaded_at.text == "unix" ? true : loaded_at.Flag());
    if (stamped) settings.metadata.emplace_back("loaded_at_unix");
  }
  for (const std::string name : {"STREAM_URL", "ROW_NUM", "ROW_ID", "EXEC_ID"}) {
    ARROW_ASSIGN_OR_RAISE(const bool wanted, variables["SLING_" + name + "_COLUMN"].Flag());
    if (wanted) settings.metadata.push_back(Lower(name));
  }
  return arrow::Status::OK();
}

LaneSwitch LaneOf(const std::string& word) {
  if (word == "force") return LaneSwitch::kForce;
  const bool off = std::ranges::count(SplitList("false,0,off,no,disable,disabled"), word) > 0;
  return off ? LaneSwitch::kOff : LaneSwitch::kAuto;
}

}  // namespace

arrow::Result<RunSettings> RunSettings::Of(const Environment& environment, const Node& own,
                                           std::vector<std::string>& notices) {
  ARROW_RETURN_NOT_OK(CheckNames(own, notices));
  const Reader variables(environment, own);
  RunSettings settings;
  ARROW_ASSIGN_OR_RAISE(settings.threads, variables.Count("SLING_THREADS", 0));
  ARROW_ASSIGN_OR_RAISE(settings.retries, variables.Count("SLING_RETRIES", settings.retries));
  ARROW_ASSIGN_OR_RAISE(settings.use_adbc, variables["SLING_USE_ADBC"].Flag());
  ARROW_RETURN_NOT_OK(ReadMetadata(variables, settings));
  const Node lane = variables["SLING_ARROW_LANE"];
  settings.lane = LaneOf(Lower(lane.is_null() ? environment.Get("BOWSHOT_LANE") : lane.text));
  settings.state_folder = variables["SLING_STATE"].text;

  if (const Node timeout = variables["SLING_TIMEOUT"]; !timeout.is_null()) {
    const std::string_view text = timeout.text;
    double& minutes = settings.timeout_minutes;
    if (std::from_chars(text.begin(), text.end(), minutes).ptr != text.end() ||
        !(minutes >= 0 && minutes < 1e6)) {
      return timeout.Problem("SLING_TIMEOUT takes minutes");
    }
  }
  const Node rows = variables["SLING_ROW_CNT"];
  if (!rows.is_null() && !ParseInteger(rows.text.substr(rows.text.starts_with('>') ? 1 : 0))) {
    return rows.Problem("SLING_ROW_CNT takes N or >N");
  }
  settings.expected_rows = rows.text;
  return settings;
}

}  // namespace bowshot::config

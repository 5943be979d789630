// `bowshot run`: Sling's replication files and flags.

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include <unistd.h>

#include "cli/command.h"
#include "cli/conclude.h"
#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

using config::Given;
using config::Node;
using enum Option::Kind;

constexpr std::string_view kExamples = R"(Examples:
  bowshot run replication.yaml --streams 'public.orders,tag:daily'
  bowshot run --src-conn PG --src-stream public.orders --tgt-object file://orders.parquet
  bowshot run --src-conn MYSQL --src-stream shop.orders --tgt-conn PG --tgt-object public.orders \
      --mode incremental --primary-key id --update-key updated_at
  cat orders.csv | bowshot run --tgt-conn PG --tgt-object public.orders
  bowshot run --src-conn PG --src-stream 'select * from orders' --stdout)";

constexpr auto kRunFlags = std::to_array<Option>({
    {"replication", kText, "The replication file, as FILE"},
    {"directory", kText, "A folder of replication files, as FILE"},
    {"streams", kList, "Only these streams: names, globs, ids, tag:NAME and -tag:NAME"},
    {"env", kText, "Variables, as a map in YAML or JSON"},
    {"home-dir", kText, "The folder of Sling's env.yaml"},
    {"threads", kInteger,
     "Workers of all streams together (default: $SLING_THREADS, or the cores)"},
    {"memory", kBytes, "Budget of all streams together (default: 64MiB for each worker)"},
    {"examples", kFlag, "Print some examples"},
});

constexpr auto kEndFlags = std::to_array<Option>({
    {"src-conn", kText, "The connection to read: a name or a URL"},
    {"src-stream", kText, "A table, a query, a .sql file, or the URL of files (default: stdin)"},
    {"tgt-conn", kText, "The connection to write"},
    {"tgt-object", kText, "A table, or the URL of a file or folder"},
    {"stdout", kFlag, "Write to stdout, as CSV unless the target's format says otherwise"},
});

constexpr auto kStreamFlags = std::to_array<Option>({
    {"mode", kText,
     "full-refresh, truncate, append, snapshot, incremental, backfill or definition-only"},
    {"primary-key", kList, "The columns that rows are merged by"},
    {"update-key", kText, "The column that grows when a row is added or changed"},
    {"select", kList, "Names, 'a as b', globs and -exclusions"},
    {"where", kText, "Only the rows that meet this condition"},
    {"limit", kInteger, "At most this many rows"},
    {"offset", kInteger, "Skip this many rows first"},
    {"range", kList, "For backfill: the first and the last update key"},
    {"columns", kText, "Types to cast to, as a map in YAML or JSON"},
    {"transforms", kText, "Named transforms, as a list or a map"},
    {"src-options", kText, "source_options, as a map"},
    {"tgt-options", kText, "target_options, as a map"},
});

constexpr std::array kGroups = {OptionGroup{"The run", kRunFlags},
                                OptionGroup{"Instead of a file", kEndFlags},
                                OptionGroup{"For every stream", kStreamFlags}};

std::string Flag(const Call& call, std::string_view name) {
  const auto found = call.flags.find(name);
  return found == call.flags.end() ? "" : found->second;
}

arrow::Result<Node> Inline(const Call& call, const std::string& flag, std::string key) {
  ARROW_ASSIGN_OR_RAISE(Node node, Node::Parse(Flag(call, flag), "--" + flag));
  node.key = std::move(key);
  return node;
}

arrow::Result<config::Overrides> OverridesOf(const Call& call) {
  config::Overrides overrides{.streams = SplitList(Flag(call, "streams"))};
  ARROW_ASSIGN_OR_RAISE(overrides.env, Inline(call, "env", "--env"));
  ARROW_ASSIGN_OR_RAISE(Node source_options, Inline(call, "src-options", "source_options"));
  ARROW_RETURN_NOT_OK(source_options.ExpectMap());
  for (const Option& flag : kStreamFlags) {
    const std::string name(flag.name);
    std::string key = name == "tgt-options" ? "target_options" : name;
    std::ranges::replace(key, '-', '_');
    if (!call.flags.contains(name) || name == "src-options") continue;
    if (name == "columns" || name == "transforms" || name == "tgt-options") {
      ARROW_ASSIGN_OR_RAISE(Node node, Inline(call, name, key));
      overrides.stream.Set(std::move(node));
    } else {
      const bool is_option = name == "limit" || name == "offset" || name == "range";
      (is_option ? source_options : overrides.stream).Set(Given(key, Flag(call, name)));
    }
  }
  if (!source_options.is_null()) overrides.stream.Set(source_options);
  return overrides;
}

// A URL needs no connection flag. Returns the connection, and takes any secret out of `place`.
arrow::Result<std::string> ConnectionFor(const std::string& given, std::string& place) {
  if (!given.empty()) return given;
  ARROW_ASSIGN_OR_RAISE(const Location location, Location::Parse(place));
  if (location.scheme == "file") return "LOCAL";
  return std::exchange(place, location.display);
}

// Returns the replication of one stream that the flags describe.
arrow::Result<Node> DocumentOf(const Call& call) {
  std::string name = Flag(call, "src-stream");
  std::string object = Flag(call, "stdout") == "true" ? "-" : Flag(call, "tgt-object");
  if (name.empty() && (call.flags.contains("src-conn") || isatty(STDIN_FILENO) == 1)) {
    return UsageError("give a replication file, or say what to read with --src-stream");
  }
  if (object.empty())
    return UsageError(
        "give a replication file, or say where to write with --tgt-object or --stdout");
  if (name.empty()) name = "-";
  Node document;
  ARROW_ASSIGN_OR_RAISE(const auto source, ConnectionFor(Flag(call, "src-conn"), name));
  ARROW_ASSIGN_OR_RAISE(const auto target,
                        ConnectionFor(object == "-" ? "" : Flag(call, "tgt-conn"), object));
  document.Set(Given("source", source));
  document.Set(Given("target", target));
  Node stream{.key = name};
  stream.Set(Given("object", object));
  Node streams{.key = "streams"};
  streams.Set(stream);
  document.Set(streams);
  return document;
}

arrow::Result<std::vector<Node>> DocumentsOf(const Call& call) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths = call.operands;
  for (const char* flag : {"replication", "directory"}) {
    if (call.flags.contains(flag)) paths.push_back(Flag(call, flag));
  }
  std::vector<Node> documents;
  if (paths.empty()) {
    ARROW_ASSIGN_OR_RAISE(documents.emplace_back(), DocumentOf(call));
    return documents;
  }
  for (const Option& flag : kEndFlags) {
    if (call.flags.contains(flag.name))
      return UsageError("--" + std::string(flag.name) + " cannot go with a replication file");
  }
  if (paths.size() > 1) return UsageError("give one replication file or folder");
  if (std::error_code error; fs::is_directory(paths[0], error)) {
    const std::string folder = std::exchange(paths, {})[0];
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      const fs::path extension = entry.path().extension();
      if (extension == ".yaml" || extension == ".yml" || extension == ".json")
        paths.push_back(entry.path());
    }
    if (paths.empty()) return UsageError(folder + " has no replication file");
    std::ranges::sort(paths);
  }
  for (const std::string& path : paths) {
    ARROW_ASSIGN_OR_RAISE(documents.emplace_back(), Node::Load(path));
  }
  return documents;
}

arrow::Result<int> Run(const Call& call, Console& console, const std::stop_token& stop) {
  if (call.flags.contains("examples")) {
    console.Result(kExamples);
    return kArrived;
  }
  auto environment = config::Environment::OfProcess();
  if (call.flags.contains("home-dir")) environment.Set("SLING_HOME_DIR", Flag(call, "home-dir"));
  ARROW_ASSIGN_OR_RAISE(const auto overrides, OverridesOf(call));
  ARROW_ASSIGN_OR_RAISE(const auto documents, DocumentsOf(call));
  std::vector<config::Replication> replications;
  for (const Node& document : documents) {
    ARROW_ASSIGN_OR_RAISE(replications.emplace_back(),
                          config::Replication::Parse(document, overrides, environment));
  }
  int code = kArrived;
  for (config::Replication& replication : replications) {
    config::RunSettings& settings = replication.settings;
    settings.threads = static_cast<int>(
        std::min<int64_t>(ParseInteger(Flag(call, "threads")).value_or(settings.threads), 1024));
    settings.memory = ParseBytes(Flag(call, "memory")).value_or(0);
    if (std::ranges::count(replication.streams, "-", &config::StreamSpec::object) > 0)
      console.GiveStdoutToRows();
    replication.environment.Export();
    ARROW_ASSIGN_OR_RAISE(const auto report, run::Run(replication, console.WatchRun(stop)));
    code = std::max(code, Conclude(report, call, console));
  }
  return code;
}

}  // namespace

Command RunCommand() {
  return {
      "run",   "[FILE]", "Run a replication file, or one stream given by Sling's flags", Run,
      kGroups, false,    "r:replication,s:select,l:limit,o:offset,m:mode,e:examples",    kExamples};
}

}  // namespace bowshot::cli

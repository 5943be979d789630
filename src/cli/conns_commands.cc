// `bowshot conns`.

#include <array>

#include <arrow/type.h>

#include "cli/command.h"
#include "cli/show_text.h"
#include "cli/units.h"
#include "config/connections.h"
#include "config/connections_file.h"
#include "config/stream.h"
#include "core/error.h"
#include "core/json_text.h"
#include "core/strings.h"
#include "core/types.h"
#include "core/wildcard.h"
#include "engine/column_names.h"
#include "engine/inspect.h"
#include "run/statements.h"

namespace bowshot::cli {
namespace {

using enum Option::Kind;
using Table = std::vector<std::vector<std::string>>;  // The first row has the names.

constexpr Option kPattern{"pattern", kText,
                          "Only these: schema.table with * and ?, or a folder or glob"};
constexpr Option kRecursive{"recursive", kFlag, "List the files of every folder below, too"};
constexpr Option kColumns{"columns", kFlag, "List each one's columns"};
constexpr Option kListOutput{"output", kChoice, "The form of the list (default: text)",
                             "text|csv|json"};
constexpr Option kRowsOutput{"output", kChoice, "The form of a query's rows (default: text)",
                             "text|csv|json|arrow"};
constexpr Option kLimit{"limit", kInteger,
                        "At most this many rows; 0 for all (default: 100 as text, else all)"};

constexpr std::array kListFlags = {kListOutput};
constexpr std::array kDiscoverFlags = {kPattern, kRecursive, kColumns, kListOutput};
constexpr std::array kExecFlags = {kRowsOutput, kLimit};
constexpr std::array kListGroups = {OptionGroup{"Listing", kListFlags}};
constexpr std::array kDiscoverGroups = {OptionGroup{"Listing", kDiscoverFlags}};
constexpr std::array kExecGroups = {OptionGroup{"Queries", kExecFlags}};

std::string OutputOf(const Call& call) {
  return call.json ? "json" : Options(call.flags).Text(kRowsOutput).value_or("text");
}

int Print(const Table& table, const Call& call, Console& console) {
  const std::string output = OutputOf(call);
  std::vector<std::string> lines;
  for (const auto& row : table) {
    std::vector<std::string> fields;
    json_text::Members members;
    for (size_t i = 0; i < row.size(); ++i) {
      fields.push_back(row[i].find_first_of(",\"\r\n") == std::string::npos ? row[i]
                                                                            : Quote(row[i]));
      members.emplace_back(table[0][i], json_text::String(row[i]));
    }
    lines.push_back(output == "csv" ? Join(fields, ",") : json_text::Object(members));
  }
  console.Result(output == "text"  ? AsTable(table)
                 : output == "csv" ? Join(lines, "\n")
                                   : "[" + Join(std::span(lines).subspan(1), ",") + "]");
  return kArrived;
}

arrow::Result<config::Connections> Load() {
  auto environment = config::Environment::OfProcess();
  auto connections = config::Connections::Load(environment);
  environment.Export();
  return connections;
}

arrow::Result<config::Connection> Named(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const auto connections, Load());
  return connections.Find(config::Given("", call.operands[0]));
}

arrow::Result<int> List(const Call& call, Console& console, const std::stop_token& /*stop*/) {
  ARROW_ASSIGN_OR_RAISE(const auto connections, Load());
  Table table = {{"name", "type", "origin"}};
  for (const auto& [name, entry] : connections.entries()) {
    const std::string type = config::Connection::TypeOf(entry.properties);
    table.push_back(
        {name, config::Connection::Supports(type) ? type : "not supported", entry.origin});
  }
  return Print(table, call, console);
}

arrow::Result<int> Test(const Call& call, Console& console, const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(const auto connection, Named(call));
  ARROW_RETURN_NOT_OK(ListPlace(connection.Locate("bowshot-test-*"), console.Watch(stop)));
  if (call.json) console.Result(json_text::Object({{"name", json_text::String(connection.name)}}));
  console.Say(connection.name + " works");
  return kArrived;
}

arrow::Result<int> Discover(const Call& call, Console& console, const std::stop_token& stop) {
  const Options flags(call.flags);
  const Monitor monitor = console.Watch(stop);
  ARROW_ASSIGN_OR_RAISE(const auto connection, Named(call));
  const std::string pattern = flags.Text(kPattern).value_or(connection.is_database ? "*" : "./");
  std::string path = pattern;
  if (path.ends_with('/'))
    path = (path == "./" ? "" : path) + (flags.Flag(kRecursive) ? "**/*" : "*");
  ARROW_ASSIGN_OR_RAISE(const auto entries, ListPlace(connection.Locate(path), monitor));
  Table table = {{"schema", "name", "type"}};
  if (flags.Flag(kColumns)) table = {{"schema", "name", "column", "type"}};
  for (const auto& [schema, name, kind] : entries) {
    const std::string qualified = std::string(schema).append(".").append(name);
    if (connection.is_database && !MatchesWildcard(pattern, qualified) &&
        !MatchesWildcard(pattern, name))
      continue;
    if (!flags.Flag(kColumns)) {
      table.push_back({schema, name, kind});
      continue;
    }
    const Job job{.source = connection.Locate(name),
                  .table = !connection.is_database
                               ? ""
                               : (schema.empty() ? "" : Quote(schema) + ".") + Quote(name)};
    ARROW_ASSIGN_OR_RAISE(const auto columns, ReadSchema(job, monitor));
    for (const auto& field : columns->fields()) {
      table.push_back({schema, name, field->name(),
                       Label(*field, kSourceTypeKey).value_or(field->type()->ToString())});
    }
  }
  return Print(table, call, console);
}

arrow::Status ShowQuery(Job job, const Call& call, Console& console, const Monitor& monitor) {
  constexpr int64_t kUsualRows = 100;
  constexpr int64_t kMostRows = 1'000'000;
  const std::string output = OutputOf(call);
  const auto given = Options(call.flags).Number(kLimit);
  if (const int64_t limit = given.value_or(output == "text" ? kUsualRows : 0); limit > 0)
    job.limit = limit;
  if (output != "text") {
    job.target = "-";
    job.options["format"] = output;
    return Copy(job, monitor).status();
  }
  ARROW_ASSIGN_OR_RAISE(const TextTable result, ReadAsText(job, kMostRows, monitor));
  Table table = {result.schema->field_names()};
  for (const auto& row : result.rows) {
    table.emplace_back();
    for (const auto& value : row) table.back().push_back(value.value_or("NULL"));
  }
  Print(table, call, console);
  if (!given && std::ssize(result.rows) == kUsualRows)
    console.Say("These are the first 100 rows. --limit 0 shows all");
  return arrow::Status::OK();
}

arrow::Result<int> Exec(const Call& call, Console& console, const std::stop_token& stop) {
  const Monitor monitor = console.Watch(stop);
  ARROW_ASSIGN_OR_RAISE(const auto connection, Named(call));
  for (const std::string& operand : std::span(call.operands).subspan(1)) {
    ARROW_ASSIGN_OR_RAISE(const std::string sql, config::SqlOf(operand));
    if (run::IsQuery(sql) && connection.is_database) {
      ARROW_RETURN_NOT_OK(
          ShowQuery({.source = connection.Locate(), .query = sql}, call, console, monitor));
    } else {
      ARROW_ASSIGN_OR_RAISE(const int64_t rows, run::Execute(connection.Locate(), sql, monitor));
      console.Say(rows > 0 ? "Done. Rows changed: " + ShowCount(rows) : "Done");
    }
  }
  return kArrived;
}

arrow::Result<int> Set(const Call& call, Console& console, const std::stop_token& /*stop*/) {
  const std::string name = Upper(call.operands[0]);
  if (name != Cleaned(name))
    return UsageError("a connection's name has only letters, digits and _");
  config::Node properties;
  for (const std::string& pair : std::span(call.operands).subspan(1)) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || pair.find(':') < equals)
      return UsageError("give each property as key=value, as in url=postgres://...");
    properties.Set(config::Given(pair.substr(0, equals), pair.substr(equals + 1)));
  }
  const std::string file = config::OwnConnectionsFile(config::Environment::OfProcess());
  ARROW_RETURN_NOT_OK(config::SetConnection(file, name, properties));
  console.Say(name + " is set in " + file);
  return kArrived;
}

arrow::Result<int> Unset(const Call& call, Console& console, const std::stop_token& /*stop*/) {
  const std::string file = config::OwnConnectionsFile(config::Environment::OfProcess());
  ARROW_RETURN_NOT_OK(config::UnsetConnection(file, call.operands[0]));
  console.Say(Upper(call.operands[0]) + " is removed from " + file);
  return kArrived;
}

}  // namespace

std::vector<Command> ConnsCommands() {
  return {
      {"conns list", "", "List the named connections", List, kListGroups, false, "o:output"},
      {"conns test", "NAME", "Connect, and say whether that works", Test},
      {"conns discover", "NAME", "List a connection's tables or files", Discover, kDiscoverGroups,
       false, "o:output,p:pattern"},
      {"conns exec", "NAME SQL...", "Run statements, and print the rows of queries", Exec,
       kExecGroups, false, "o:output,l:limit"},
      {"conns set", "NAME KEY=VALUE...", "Save a connection, in a file that only you can read",
       Set},
      {"conns unset", "NAME", "Remove a saved connection", Unset},
  };
}

}  // namespace bowshot::cli

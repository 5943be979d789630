#include "cli/command.h"

#include "config/replication.h"
#include "engine/connectors.h"

namespace bowshot::cli {
namespace {

arrow::Result<int> PrintSchema(const Call& /*call*/, Console& console,
                               const std::stop_token& /*stop*/) {
  console.Result(config::ReplicationSchema());
  return kArrived;
}

}  // namespace

const std::vector<Command>& Commands() {
  static const std::vector<Command> all = [] {
    std::vector<Command> commands = CopyCommands();
    commands.push_back(RunCommand());
    for (const Command& command : ConnsCommands()) commands.push_back(command);
    commands.push_back(ServeCommand());
    commands.push_back(DemoCommand());
    commands.push_back({"schema", "", "Print the JSON Schema of replication files", PrintSchema});
    commands.push_back(CompletionCommand());
    return commands;
  }();
  return all;
}

std::vector<OptionGroup> FlagsOf(const Command& command) {
  std::vector<OptionGroup> groups(command.flags.begin(), command.flags.end());
  if (command.takes_job_options)
    groups.insert(groups.end(), AllOptions().begin(), AllOptions().end());
  return groups;
}

}  // namespace bowshot::cli

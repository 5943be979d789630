#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "cli/console.h"
#include "core/options.h"

namespace bowshot::cli {

inline constexpr int kArrived = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongCall = 2;

struct Command;

// A command line, taken apart.
struct Call {
  const Command* command = nullptr;  // Null when there is only `help` to print.
  std::string help;
  std::vector<std::string> operands;
  Options::Values flags;
  Options::Values job_options;
  bool json = false;
  Verbosity verbosity = Verbosity::kNormal;
};

struct Command {
  std::string_view name;      // One word, or two as in "conns list".
  std::string_view operands;  // "SOURCE TARGET". One in [brackets] is optional; "..." repeats.
  std::string_view help;
  // Returns the exit code.
  arrow::Result<int> (*run)(const Call&, Console&, const std::stop_token&);
  std::span<const OptionGroup> flags = {};
  bool takes_job_options = false;
  std::string_view short_flags = {};  // "r:replication,s:select"
  std::string_view footer = {};
};

// Every command, in the order of `--help`.
const std::vector<Command>& Commands();

// The command's own flags, then the options of connectors and formats if it takes those.
std::vector<OptionGroup> FlagsOf(const Command& command);

std::vector<Command> CopyCommands();
Command RunCommand();
std::vector<Command> ConnsCommands();
Command ServeCommand();
Command DemoCommand();
Command CompletionCommand();

}  // namespace bowshot::cli

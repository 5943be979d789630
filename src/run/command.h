#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "config/variables.h"
#include "config/yaml.h"

namespace bowshot::run {

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value, besides the process's.
  std::string folder;
  int64_t timeout_seconds = 0;  // 0 for none.
};

// Builds the command of a hook. A list is a program with its arguments; one text is a script for
// /bin/sh. A name or data reaches a script only in an environment variable, never as its code.
arrow::Result<Command> CommandOf(const config::Node& hook, const config::Variables& variables);

struct Output {
  std::string out;  // The first MiB of each.
  std::string err;
  int status = 0;  // As a shell gives it.
};

arrow::Result<Output> RunCommand(const Command& command, const std::stop_token& stop);

}  // namespace bowshot::run

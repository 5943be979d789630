#pragma once

#include <span>
#include <string>

#include <arrow/result.h>

#include "bowshot/job.h"

namespace bowshot::cli {

enum class Command { kHelp, kCopy, kPlan, kVerify, kDemo };
enum class Verbosity { kQuiet, kNormal, kDebug };

struct Invocation {
  Command command = Command::kHelp;
  std::string help;  // What kHelp prints.
  Job job;
  bool json = false;
  Verbosity verbosity = Verbosity::kNormal;
};

// Reads the command line, program name first. Fails with a usage error that holds no password.
arrow::Result<Invocation> ParseArguments(std::span<char*> arguments);

}  // namespace bowshot::cli

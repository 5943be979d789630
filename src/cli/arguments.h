#pragma once

#include <span>

#include <arrow/result.h>

#include "cli/command.h"

namespace bowshot::cli {

// Reads the command line, program name first. Fails with a usage error that holds no password.
arrow::Result<Call> ParseArguments(std::span<char*> arguments);

}  // namespace bowshot::cli

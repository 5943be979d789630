#pragma once

#include <string>

#include <arrow/status.h>

#include "bowshot/copy.h"
#include "run/run.h"

namespace bowshot::cli {

// Results as scripts read them: one object on one line. See docs/cli.md.
std::string AsJson(const Report& report);
std::string AsJson(const Plan& plan);
std::string AsJson(const Comparison& comparison);
std::string AsJson(const run::RunReport& report);
std::string AsJson(const arrow::Status& error);

}  // namespace bowshot::cli

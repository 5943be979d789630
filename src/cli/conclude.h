#pragma once

#include "cli/command.h"
#include "cli/show_json.h"
#include "cli/show_text.h"

namespace bowshot::cli {

// Prints how a run of several streams went, and returns its exit code.
inline int Conclude(const run::RunReport& report, const Call& call, Console& console) {
  if (call.json) {
    console.Result(AsJson(report));
  } else {
    console.Say(AsText(report));
  }
  if (!report.error.empty()) console.Error(report.error);
  return report.succeeded() ? kArrived : kFailed;
}

}  // namespace bowshot::cli

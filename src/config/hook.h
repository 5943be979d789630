#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "config/yaml.h"

namespace bowshot::config {

// One step before or after a stream or a replication. Its texts still hold their variables.
struct Hook {
  enum class Type { kQuery, kCheck, kLog, kCommand };
  enum class OnFailure { kAbort, kWarn, kQuiet, kSkip, kBreak };

  Type type = Type::kLog;
  OnFailure on_failure = OnFailure::kAbort;
  Node keys;  // Checked: each is one that the type takes, with a value of the right kind.

  // Whether it may change or read what another stream does.
  bool reaches_out() const { return type == Type::kQuery || type == Type::kCommand; }
};

arrow::Result<std::vector<Hook>> ParseHooks(const Node& list);

// Every key that some type of hook takes.
std::vector<std::string> HookKeys();

}  // namespace bowshot::config

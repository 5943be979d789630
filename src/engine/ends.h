#pragma once

#include <string>

#include <arrow/result.h>

#include "engine/connectors.h"

namespace bowshot {

// The two ends of a job that has passed every check that needs neither of them opened.
struct Ends {
  Endpoint source;
  Endpoint target;
  std::string target_table;  // Empty for a target that has no tables.

  static arrow::Result<Ends> Of(Context& context);
};

}  // namespace bowshot

#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/connector.h"
#include "core/sink.h"
#include "sql/database.h"

namespace bowshot::sql {

// Returns a target that loads one table of `database` in any mode. See docs/modes.md.
arrow::Result<std::unique_ptr<Target>> MakeTarget(std::unique_ptr<Database> database,
                                                  const TargetRequest& request, Context& context);

}  // namespace bowshot::sql

#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/connector.h"
#include "core/sink.h"

namespace bowshot::ingest {

// Connects only when its sink is opened.
arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context);

}  // namespace bowshot::ingest

#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/catalog.h"
#include "core/connector.h"
#include "core/sink.h"

namespace bowshot::adbc {

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context);

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context);

}  // namespace bowshot::adbc

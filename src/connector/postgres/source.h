#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/connector.h"

namespace bowshot::postgres {

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context);

}  // namespace bowshot::postgres

#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/connector.h"

namespace bowshot::sqlite {

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context);

}  // namespace bowshot::sqlite

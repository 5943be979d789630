#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/connector.h"
#include "core/source.h"

namespace bowshot::mysql {

OptionGroup SourceOptions();

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context);

}  // namespace bowshot::mysql

#pragma once

#include <memory>

#include <arrow/result.h>

#include "connector/file/store/store.h"
#include "core/sink.h"

namespace bowshot::files {

// Opens one file as a target, or with `piped` a pipe, a device or standard output.
arrow::Result<std::unique_ptr<Target>> OpenFileTarget(Place place, bool piped, Context& context);

}  // namespace bowshot::files

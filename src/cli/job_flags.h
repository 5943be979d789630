#pragma once

#include <span>

#include <arrow/status.h>

#include "bowshot/job.h"
#include "core/options.h"

namespace bowshot::cli {

// The flags that set members of a Job, as opposed to its `options`.
std::span<const OptionGroup> JobFlags();

arrow::Status ApplyJobFlags(Options::Values values, Job& job);

}  // namespace bowshot::cli

#pragma once

#include <string>
#include <vector>

#include <arrow/datum.h>
#include <arrow/result.h>

namespace arrow::compute {
class FunctionOptions;
}

namespace bowshot {

// Calls a function of Arrow's compute library. The first call registers them all, which takes
// milliseconds that most copies never pay.
arrow::Result<arrow::Datum> CallKernel(const std::string& name,
                                       const std::vector<arrow::Datum>& arguments,
                                       const arrow::compute::FunctionOptions* options = nullptr);

}  // namespace bowshot

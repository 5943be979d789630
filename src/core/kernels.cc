#include "core/kernels.h"

#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>

namespace bowshot {

arrow::Result<arrow::Datum> CallKernel(const std::string& name,
                                       const std::vector<arrow::Datum>& arguments,
                                       const arrow::compute::FunctionOptions* options) {
  static const arrow::Status registered = arrow::compute::Initialize();
  ARROW_RETURN_NOT_OK(registered);
  return arrow::compute::CallFunction(name, arguments, options);
}

}  // namespace bowshot

#include "core/text/convert.h"

namespace bowshot {

arrow::Result<std::shared_ptr<arrow::Array>> FormatValues(const arrow::Array& /*values*/) {
  return arrow::Status::NotImplemented("values as text");
}

arrow::Result<std::shared_ptr<arrow::Array>> ParseValues(
    const arrow::StringArray& /*texts*/, const std::shared_ptr<arrow::DataType>& /*type*/) {
  return arrow::Status::NotImplemented("text as values");
}

}  // namespace bowshot

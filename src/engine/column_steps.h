#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// One named transform of a column. See docs/transforms.md.
struct ColumnStep {
  using TypeOf = const std::shared_ptr<arrow::DataType>& (*)();

  std::string_view name;
  // Values are cast exactly to `input` first.
  TypeOf input;
  TypeOf output;
  arrow::Result<std::shared_ptr<arrow::Array>> (*apply)(const std::shared_ptr<arrow::Array>&);

  // A name that is not known is a usage error.
  static arrow::Result<const ColumnStep*> Named(std::string_view name);
  static std::vector<std::string> Names();
};

}  // namespace bowshot

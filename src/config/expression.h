#pragma once

#include <string_view>

#include <arrow/result.h>

namespace bowshot::config {

class Variables;

// The conditions of hooks: `run.total_rows > 0 && state.count.result[0].n == run.total_rows`.
// A variable is always one value, whatever it holds. See docs/replications.md.
arrow::Result<bool> IsTrue(std::string_view expression, const Variables& variables);

arrow::Status CheckSyntax(std::string_view expression);

}  // namespace bowshot::config

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "connector/mysql/column_type.h"

namespace bowshot::mysql {

class Connection;

// Refuses a value that a column of this type cannot hold, or would change without a warning.
// Whatever else does not fit, the server reports.
arrow::Status CheckValues(const arrow::Array& values, const ResultColumn& column,
                          Connection& connection);

// Appends the numbers of a JSON text that MySQL, which keeps them as doubles, may not give back.
void FindDoubtfulNumbers(std::string_view json, std::vector<std::string>& numbers);

}  // namespace bowshot::mysql

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "bowshot/copy.h"

namespace bowshot::run {

// Whether the SQL is one statement that only reads, and so can be a job's query.
bool IsQuery(std::string_view sql);

// Runs a user's statements in a database, and returns the rows changed, or -1.
arrow::Result<int64_t> Execute(const std::string& location, const std::string& sql,
                               const Monitor& monitor);

}  // namespace bowshot::run

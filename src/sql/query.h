#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/database.h"

// Queries whose results are small.
namespace bowshot::sql {

// Returns the first value of the first row, or null if there is no row.
arrow::Result<std::shared_ptr<arrow::Scalar>> QueryValue(
    Session& session, const std::string& select, const std::shared_ptr<arrow::Field>& field);

// Returns each value as text, and NULL as the empty one.
arrow::Result<std::vector<std::vector<std::string>>> QueryTexts(Session& session,
                                                                const std::string& select,
                                                                int columns);

}  // namespace bowshot::sql

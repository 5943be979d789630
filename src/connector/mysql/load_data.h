#pragma once

#include <string>
#include <vector>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "connector/mysql/column_type.h"
#include "core/text/text_buffer.h"

namespace bowshot::mysql {

// Returns the statement that reads what PrintLoadRows() writes. `table` is quoted.
std::string LoadDataStatement(const std::string& table, const std::vector<ResultColumn>& columns);

// Appends the rows as lines of values between tabs.
arrow::Status PrintLoadRows(const arrow::RecordBatch& batch, TextBuffer& out);

}  // namespace bowshot::mysql

#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>

#include "connector/mysql/connection.h"
#include "core/source.h"

namespace bowshot::mysql {

// Starts a query and streams its rows, in the types of ColumnType::ReadAs(). A reader that is
// destroyed before the end leaves the connection lost.
arrow::Result<std::unique_ptr<BatchReader>> ReadResult(std::shared_ptr<Connection> connection,
                                                       std::string_view select, Protocol protocol,
                                                       InvalidDates policy, Context& context);

}  // namespace bowshot::mysql

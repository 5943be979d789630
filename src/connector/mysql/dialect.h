#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/dialect.h"

namespace bowshot::mysql {

// The comment of a DATETIME column that holds instants. TIMESTAMP ends in 2038.
inline constexpr std::string_view kUtcComment = "UTC";

// `collation` is that of the text columns that it creates.
sql::Dialect MakeDialect(std::string collation = "utf8mb4_bin");

// Returns a literal that means the same in every SQL mode.
std::string TextLiteral(std::string_view text);

// Returns the values in a type whose text the server reads back exactly.
arrow::Result<std::shared_ptr<arrow::Array>> Printable(const arrow::Array& values);

}  // namespace bowshot::mysql

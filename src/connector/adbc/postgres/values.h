#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/postgres/codec/type.h"
#include "sql/dialect.h"

namespace bowshot::adbc {

// See sql::Dialect::literals. Each is the quoted text of its value, arrays and composites too.
arrow::Result<sql::Literals> PostgresLiterals(const arrow::Array& values,
                                              const arrow::Field& field);

// Whether the values are text that only the server can read as the type.
bool NeedsServerToParse(const arrow::DataType& values, const postgres::Type& type);

// Returns each value in the binary encoding of `type`, or refuses one that the server would round
// or cut. Values that NeedsServerToParse() come out empty.
arrow::Result<std::shared_ptr<arrow::Array>> EncodeForPostgres(
    const std::shared_ptr<arrow::Array>& values, const std::shared_ptr<arrow::Field>& field,
    const postgres::Type& type);

}  // namespace bowshot::adbc

#pragma once

#include <map>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "sql/database.h"
#include "sql/load_options.h"

namespace bowshot::sql {

// Returns the table's indexes by name. The dialect has `list_indexes`.
arrow::Result<std::map<std::string, Index>> ListIndexes(Session& session, const Dialect& dialect,
                                                        const TableName& table);

// Returns those of `wanted` that the table lacks. A unique index serves for a plain one.
arrow::Result<std::vector<Index>> MissingIndexes(Session& session, const Dialect& dialect,
                                                 const Table& table, std::vector<Index> wanted);

// Returns a name such as orders_city_idx_1a2b3c4d, which differs for each table and index.
std::string IndexName(const Dialect& dialect, const TableName& table, const Index& index);

}  // namespace bowshot::sql

#pragma once

#include <vector>

#include <arrow/result.h>

#include "connector/postgres/connection.h"
#include "core/source.h"
#include "sql/select.h"

namespace bowshot::postgres {

// Returns the splits of a SELECT from `relation`: ranges of pages where that pays, and else one.
// The connection is in a transaction.
arrow::Result<std::vector<Split>> CutTable(Connection& connection, const Relation& relation,
                                           const sql::Select& select, int threads);

// Returns the SELECT of one split.
std::string SelectOf(sql::Select select, const Split& split);

}  // namespace bowshot::postgres

#pragma once

#include <functional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "sql/table.h"

namespace bowshot::sqlite {

// Runs a query, and returns each value as text and NULL as the empty one.
using TextQuery =
    std::function<arrow::Result<std::vector<std::vector<std::string>>>(const std::string& sql)>;

struct Relation {
  sql::Table table;  // Its columns' type names lack their collations, which SQL cannot tell.
  bool is_view = false;
  std::string rowid;  // A name for the rowid; empty if there is none.
};

arrow::Result<Relation> Describe(const TextQuery& query, const sql::TableName& name);

}  // namespace bowshot::sqlite

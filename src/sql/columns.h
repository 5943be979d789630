#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/dialect.h"
#include "sql/load_options.h"
#include "sql/table.h"

namespace bowshot::sql {

// Where one column of the source goes.
struct LoadColumn {
  // What loaders write. It is wider than `held` when `may_widen` is set.
  Column staged;
  // The target's column, unless it has yet to be made.
  std::optional<Column> held;
  // The source's type has values that `held` cannot take. It is widened if one of them turns up.
  bool may_widen = false;

  const std::string& name() const;
  bool generated() const { return held && held->generated; }
  // Whether all these values, of the staged type, fit the column as it is.
  bool Fits(const std::shared_ptr<arrow::Array>& values) const;
};

// Returns the columns of a new table, of which those at `key` will be indexed.
arrow::Result<std::vector<LoadColumn>> NewColumns(const Dialect& dialect,
                                                  const arrow::FieldVector& offered,
                                                  std::span<const int> key);

// Pairs the source's columns with those of `table` by name.
arrow::Result<std::vector<LoadColumn>> MatchColumns(const Dialect& dialect,
                                                    const arrow::FieldVector& offered,
                                                    std::span<const int> key, const Table& table,
                                                    SchemaChanges changes);

// Refuses a name that the database would cut short.
arrow::Status CheckName(const Dialect& dialect, std::string_view name, std::string_view remedy);

}  // namespace bowshot::sql

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/table.h"

namespace bowshot::sql {

// One thing that a load does to the database. `bowshot plan` prints the steps that a copy runs.
struct Step {
  enum class Kind { kExecute, kExecuteAll, kBegin, kCommit, kCreate };

  std::string statement;
  std::string_view counts;  // The figure that the changed rows add to, if any.
  std::string refusal;      // If set, the run fails with it should any row change.
  bool optional = false;    // It only saves time, and may fail.
  // It has nothing to do, and is left out, once this many rows have been updated.
  std::optional<int64_t> idle_after_updates;
  Kind kind = Kind::kExecute;

  // The arguments of Session::Create(), for kCreate.
  TableName table;
  std::vector<Column> columns;
};

using Script = std::vector<Step>;

inline constexpr std::string_view kRowsInserted = "rows inserted";
inline constexpr std::string_view kRowsUpdated = "rows updated";
inline constexpr std::string_view kRowsDeleted = "rows deleted";

}  // namespace bowshot::sql

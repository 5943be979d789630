#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/job.h"
#include "core/key_range.h"
#include "sql/columns.h"
#include "sql/database.h"
#include "sql/key_hashes.h"
#include "sql/load_options.h"

namespace bowshot::sql {

inline constexpr std::string_view kStagingPrefix = "_bowshot_v1_";

// Holds a staged row's place in the order of the source.
inline constexpr std::string_view kRowColumn = "_bowshot_row";

// The most entries of Findings::null_keys that a merge takes. Each costs it a statement.
inline constexpr size_t kMaxNullKeys = 64;

// How rows get into the target. Only the last way writes them twice.
enum class Route {
  kDirect,   // Into the target itself, inside the publishing transaction.
  kRename,   // Into a staging table that then becomes the target.
  kScratch,  // Into a scratch table, from which statements move them.
};

// What a load will do, as far as that is known before the rows are seen.
struct LoadPlan {
  const Dialect* dialect = nullptr;
  LoadRules rules;
  Table table;
  bool creates = false;    // The table is new, or is replaced by a new one.
  bool truncates = false;  // It is emptied by Dialect::truncate rather than DELETE.

  std::vector<LoadColumn> columns;
  // Positions in `columns`. The key is that of a merge, or of a new table.
  std::vector<int> key;
  std::optional<int> update_key;
  // The stamp of a soft delete.
  std::optional<LoadColumn> deleted_at;

  // What becomes of rows that share a key.
  enum class Duplicates { kLeave, kKeepNewest, kRefuse };
  Duplicates duplicates = Duplicates::kLeave;
  std::optional<Column> row_column;  // Staged after the others, if rows must be told apart.

  Route route = Route::kScratch;
  int loaders = 1;
  TableName stage;  // Where loaders write.
  TableName spare;  // A name for a second table, beside the target.

  // Those that loaders write.
  std::vector<Column> StagedColumns() const;
  std::vector<std::string> KeyNames() const;
};

// What was learnt from the rows as they went by.
struct Findings {
  int64_t rows = 0;
  // Each set of key columns that was NULL together in a row; bit i stands for LoadPlan::key[i].
  std::set<uint32_t> null_keys = {0};
  std::set<int> too_narrow;       // Positions in LoadPlan::columns.
  std::optional<KeyRange> range;  // The rows that were read.
  KeyHashes keys;

  void Add(const Findings& other);
};

// Returns 16 hexadecimal digits that are the same in every build.
std::string StableHash(std::string_view text);

// The names of the staging tables for `table` all begin so, which lets a later run find them.
std::string StagingPrefix(const TableName& table);

// The indexes of `rules` are those to make.
arrow::Result<LoadPlan> PlanLoad(const Database& database, const Job& job, const LoadRules& rules,
                                 const Table& table, const arrow::FieldVector& offered);

}  // namespace bowshot::sql

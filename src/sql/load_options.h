#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/options.h"

namespace bowshot {

class Context;

// The options of the load modes, which all databases share.
OptionGroup LoadOptions();

namespace sql {

// What the modes come down to.
enum class Action {
  kAppend,
  kAppendUnseen,  // Leaves out the rows that an earlier run has loaded.
  kReplace,
  kMerge,
};

enum class MergeStrategy { kUpdateInsert, kDeleteInsert, kInsert, kUpdate };
enum class DeleteMissing { kNo, kHard, kSoft };
enum class SchemaChanges { kNone, kAdd, kWiden, kRecreate };

struct Index {
  std::vector<std::string> columns;
  bool unique = false;

  bool operator==(const Index&) const = default;
};

// What a job asks of a database target.
struct LoadRules {
  Action action = Action::kAppend;
  MergeStrategy strategy = MergeStrategy::kUpdateInsert;
  DeleteMissing delete_missing = DeleteMissing::kNo;
  std::string delete_where;
  SchemaChanges schema_changes = SchemaChanges::kWiden;
  std::string pre_sql;
  std::vector<Index> indexes;

  static arrow::Result<LoadRules> Of(const Context& context);
};

}  // namespace sql
}  // namespace bowshot

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/job.h"

namespace bowshot {

struct SelectedColumn {
  int source = 0;
  std::string name;

  // Returns the entry of Job::select that picks this column and gives it this name.
  std::string Entry(const arrow::FieldVector& fields) const;
};

// Whether the entries are plain names, which a source can pick without listing its columns.
bool IsPlainSelection(std::span<const std::string> select);

// Resolves Job::select. An entry that is a column's very name is never a pattern.
arrow::Result<std::vector<SelectedColumn>> Select(const arrow::FieldVector& fields,
                                                  std::span<const std::string> select);

// A job may name a renamed column by either of its names. This gives the source's.
std::string SourceName(const Job& job, const std::string& name);

// Returns the job with its keys named as the target names them.
Job WithTargetKeys(Job job);

// Turns each run of characters but ASCII letters and digits into one underscore, and puts one
// before a leading digit.
std::string Cleaned(std::string_view name);

std::string Upper(std::string name);
std::string Cased(std::string_view name, Casing casing);

}  // namespace bowshot

#pragma once

#include <arrow/status.h>

#include "sql/load_plan.h"
#include "sql/script.h"

// The statements that move rows from a scratch table. Each function appends to `script`.
namespace bowshot::sql {

// Leaves one staged row for each key, and readies the rest for joining. Changes only the stage.
void PrepareStage(const LoadPlan& plan, const Findings& findings, Script& script);

// Does the plan's action to an existing table that has all its new columns and types.
arrow::Status ApplyStage(const LoadPlan& plan, const Findings& findings, Script& script);

// Copies every staged row into `table`.
void InsertStage(const LoadPlan& plan, const TableName& table, Script& script);

// Removes every row of the target.
void EmptyTarget(const LoadPlan& plan, Script& script);

}  // namespace bowshot::sql

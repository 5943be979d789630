#pragma once

#include <arrow/result.h>

#include "sql/load_plan.h"
#include "sql/script.h"

// A load from end to end: the opening script, the rows, the closing script, and the cleanup.
namespace bowshot::sql {

// Readies LoadPlan::stage for the loaders.
Script OpeningScript(const LoadPlan& plan);

// Its last step publishes the rows, and no earlier one changes those that readers see.
arrow::Result<Script> ClosingScript(const LoadPlan& plan, const Findings& findings);

// Drops the staging tables that outlast the closing script, or a rollback.
Script CleanupScript(const LoadPlan& plan, bool published);

Step DropTable(const Dialect& dialect, const TableName& table);

}  // namespace bowshot::sql

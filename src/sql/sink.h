#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/context.h"
#include "core/sink.h"
#include "sql/control.h"
#include "sql/database.h"
#include "sql/load_plan.h"

namespace bowshot::sql {

// Carries out `plan`. The control holds the table's lock; it and the database outlive the sink.
arrow::Result<std::unique_ptr<Sink>> OpenSink(Database& database, Control& control, LoadPlan plan,
                                              const WriteRequest& request, Context& context);

}  // namespace bowshot::sql

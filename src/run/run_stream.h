#pragma once

#include <arrow/status.h>

#include "config/replication.h"
#include "config/stream.h"
#include "run/run.h"

namespace bowshot::run {

class Session;

// Runs one stream with its hooks, its SQL and its state. `variables` are the run's and the
// stream's.
arrow::Status RunStream(const config::Replication& replication, const config::Stream& stream,
                        config::Variables& variables, Session& session, StreamResult& result);

}  // namespace bowshot::run

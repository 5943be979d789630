#pragma once

#include <memory>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "ingest/server/server.h"

namespace bowshot::run {

// Returns the folder or database of `job.target` as the ingest server's destination. Each load is
// an ordinary copy, with the job's budget and options.
arrow::Result<std::unique_ptr<server::Destination>> OpenDestination(Job job, Monitor monitor);

}  // namespace bowshot::run

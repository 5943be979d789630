#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "config/replication.h"

namespace bowshot::run {

struct StreamResult {
  enum class Outcome { kSuccess, kError, kSkipped };

  std::string name;
  std::string object;
  Outcome outcome = Outcome::kSkipped;
  std::string message;  // Why it failed or was skipped.
  int attempts = 0;
  Report report;  // Of the rows that arrived, which they may have although a later hook failed.
};

std::string_view NameOf(StreamResult::Outcome outcome);

struct RunReport {
  std::vector<StreamResult> streams;  // In the file's order.
  std::string error;                  // Of the run as a whole, such as an `end` hook's.
  double seconds = 0;

  int64_t rows() const;
  int64_t Count(StreamResult::Outcome outcome) const;
  bool succeeded() const { return error.empty() && Count(StreamResult::Outcome::kError) == 0; }
};

// As Monitor. `stream` is empty for what concerns the whole run. Every callback must be set.
struct RunMonitor {
  std::stop_token stop;
  std::function<void(std::string_view stream, std::string_view message)> notice;
  std::function<void(std::string_view stream, std::string_view message)> debug;
  std::function<void(std::string_view stream, const Progress&)> progress;
  std::function<void(const StreamResult&)> finished;
};

// Runs the streams in parallel, under one budget. A stream's failure is in the report; an error
// is returned only if no stream was begun.
arrow::Result<RunReport> Run(const config::Replication& replication, const RunMonitor& monitor);

// Copies every table that the wildcard in `job.table` matches, from one snapshot where the
// source has those. `job.into` may name a schema.
arrow::Result<RunReport> CopyTables(const Job& job, const RunMonitor& monitor);

}  // namespace bowshot::run

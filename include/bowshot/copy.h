#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowshot/job.h"

namespace bowshot {

struct Progress {
  int64_t rows = 0;
  int64_t bytes = 0;    // Of the rows as Arrow data.
  double fraction = 0;  // Estimated share of the source read; 0 when unknown.
};

// How a caller watches and stops a run. Callbacks come from any thread, one at a time.
struct Monitor {
  std::stop_token stop;
  std::function<void(std::string_view)> notice;  // What a user should know.
  std::function<void(std::string_view)> debug;   // Statements and decisions.
  std::function<void(const Progress&)> progress;
};

// What a copy will do. Nothing in it holds a secret.
struct Plan {
  struct End {
    std::string name;
    std::string lane;  // "arrow" or "rows".
    std::string lane_reason;
    std::vector<std::string> statements;
  };
  struct Column {
    std::string name;
    std::string source_type;
    std::string arrow_type;
    std::string target_type;
  };

  End source;
  End target;
  std::vector<Column> columns;
  std::vector<std::string> splits;
  int workers = 0;
  bool guessed = false;  // Some types are guesses that the copy may widen.
};

struct Report {
  Plan plan;
  int64_t rows = 0;
  int64_t bytes = 0;  // Of the rows as Arrow data.
  double seconds = 0;
  std::string watermark;  // Of an incremental run: the highest update key read, if any.
  std::map<std::string, int64_t> counts;  // Such as "bytes written" or "rows rejected".
};

struct Comparison {
  struct Difference {
    std::string column;  // Empty when it concerns whole rows.
    std::string reason;
  };

  int64_t source_rows = 0;
  int64_t target_rows = 0;
  std::vector<Difference> differences;  // Empty when both sides hold the same rows.
};

// Moves the rows. After an error or a stop, the target is as it was.
arrow::Result<Report> Copy(const Job& job, const Monitor& monitor = {});

// Decides everything that Copy() would, and writes nothing.
arrow::Result<Plan> PlanCopy(const Job& job, const Monitor& monitor = {});

// Reads both ends and compares them, whatever the order of their rows.
arrow::Result<Comparison> Verify(const Job& job, const Monitor& monitor = {});

// Whether the job itself was wrong, as opposed to its run having failed.
bool IsUsageError(const arrow::Status& status);

}  // namespace bowshot

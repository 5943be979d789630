#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "config/connections.h"
#include "config/stream_spec.h"

namespace bowshot::config {

// What the SLING_* variables ask of a run.
struct RunSettings {
  int threads = 0;     // As in Job, but for all streams together.
  int64_t memory = 0;  //
  int retries = 2;
  double timeout_minutes = 0;  // 0 for none.
  LaneSwitch lane = LaneSwitch::kAuto;
  std::vector<std::string> metadata;
  bool stamp_files = true;    // Rows from files into a database get `_sling_loaded_at`.
  std::string state_folder;   // Empty, or CONNECTION/folder.
  std::string expected_rows;  // Empty, "N" or ">N".
  bool use_adbc = false;

  // `own` is the replication's `env`, whose SLING_* names must be known ones.
  static arrow::Result<RunSettings> Of(const Environment& environment, const Node& own,
                                       std::vector<std::string>& notices);
};

// What the command line adds to a file.
struct Overrides {
  Node stream;  // Keys that every stream takes in place of its own.
  Node env;
  std::vector<std::string> streams;  // Names, globs, ids, tag:NAME and -tag:NAME. Empty for all.
};

// A replication file in which every key has been checked.
struct Replication {
  std::string name;
  Environment environment;
  Connections connections;
  Connection source;
  Connection target;
  RunSettings settings;
  std::vector<Hook> start;
  std::vector<Hook> end;
  std::vector<StreamSpec> streams;
  std::vector<std::string> selection;
  std::vector<std::string> notices;

  static arrow::Result<Replication> Parse(Node document, const Overrides& overrides,
                                          Environment environment);
};

// Returns the JSON Schema of replication files, for editors.
std::string ReplicationSchema();

}  // namespace bowshot::config

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bowshot {

// What a copy does with the rows that the target already holds. See docs/modes.md.
enum class Mode {
  kCreate,  // Refuses an existing table or a non-empty folder.
  kFullRefresh,
  kTruncate,
  kAppend,
  kSnapshot,
  kIncremental,
  kBackfill,
  kDefinitionOnly,
};

// Whether an end may, must or must not use its bulk interface.
enum class LaneSwitch { kAuto, kForce, kOff };

// How columns are named in the target. See docs/transforms.md.
enum class Casing { kSource, kNormalize, kTarget, kSnake, kUpper, kLower, kCamel };

// One copy, as a plain value. Each member is the `bowshot copy` flag of the same name.
struct Job {
  struct ColumnType {
    std::string column;
    std::string type;  // Such as "bigint" or "decimal(18,4)".
  };

  struct ColumnSteps {
    std::string column;              // "*" for every text column.
    std::vector<std::string> steps;  // Such as "trim_space" or "hash_sha256".
  };

  // A path, a glob, "-" or a URL. Either may hold a password.
  std::string source;
  std::string target;

  std::string table;
  std::string query;
  std::string into;

  std::vector<std::string> select;  // Names, "old as new", globs and "-excluded".
  std::string where;
  std::optional<int64_t> limit;
  int64_t offset = 0;

  std::vector<ColumnType> columns;
  std::vector<ColumnSteps> transforms;
  Casing column_casing = Casing::kSource;
  std::vector<std::string> metadata;  // Columns to add, such as "loaded_at".

  Mode mode = Mode::kCreate;
  std::vector<std::string> primary_key;
  std::string update_key;
  std::vector<std::string> range;  // For kBackfill: the first and last update key.
  std::string look_back;
  std::string watermark;  // Where an incremental run starts if the target has no rows.

  LaneSwitch lane = LaneSwitch::kAuto;
  bool verify = false;
  int threads = 0;     // 0: one for each core.
  int64_t memory = 0;  // In bytes. 0: 64 MiB for each thread.

  // The flags of formats and connectors, without dashes in front: {"compression", "zstd"}.
  // An option that is unknown, or that does not apply to this copy, is an error.
  std::map<std::string, std::string, std::less<>> options;
};

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

// The folder of one table's log: its state, and its segments.
namespace bowshot::server {

// What outlives the segments.
struct LogState {
  std::string client_name;  // "catalog.schema.table"
  std::string log_id;
  std::shared_ptr<arrow::Schema> schema;
  int64_t published = 0;                     // The last segment that was.
  std::map<std::string, int64_t> producers;  // Their units, in that segment and before.
};

// Replaces the folder's state, durably.
arrow::Status WriteState(const std::filesystem::path& folder, const LogState& state);

struct Segment {
  int64_t number = 0;
  int64_t bytes = 0;
  std::map<std::string, int64_t> producers;  // Of those with rows in it.
};

struct Recovered {
  LogState state;
  std::vector<Segment> segments;  // Not yet published, in order. All are whole and durable.
};

bool HasState(const std::filesystem::path& folder);

// Cuts off a record that a crash left unfinished. Refuses any other damage.
arrow::Result<Recovered> Recover(const std::filesystem::path& folder,
                                 const std::function<void(std::string_view)>& say);

std::filesystem::path SegmentPath(const std::filesystem::path& folder, int64_t number);

// Makes a file's bytes, or a folder's names, durable.
arrow::Status SyncPath(const std::filesystem::path& path);

}  // namespace bowshot::server

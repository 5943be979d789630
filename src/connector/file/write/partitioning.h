#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::files {

inline constexpr int32_t kMostPartitions = 100'000;

enum class DatePart { kNone, kYear, kMonth, kDay, kHour, kMinute, kWeek, kDate, kYearMonth };

// One level of partition folders: a column, or a part of the date in a column.
struct PartitionKey {
  std::string column;
  DatePart part = DatePart::kNone;
  bool padded = false;  // A part of a date has two digits at least.
  // Set by BindPartitionKeys().
  int index = -1;
  std::string name;  // What the folders are called: "region", or "created_year".
};

// Reads entries of `--partition-by`, such as "region" and "year(created)".
std::vector<PartitionKey> ParsePartitionKeys(std::span<const std::string> entries, bool padded);

// Finds the keys' columns in the schema, and refuses those that cannot name folders.
arrow::Result<std::vector<PartitionKey>> BindPartitionKeys(std::vector<PartitionKey> keys,
                                                           const arrow::Schema& schema);

// Numbers the partitions of one load from 0, as they are met. Thread-safe.
class PartitionIndex {
 public:
  explicit PartitionIndex(std::vector<PartitionKey> keys) : keys_(std::move(keys)) {}

  // Returns the number of each row's partition, for the rows of all batches in turn.
  arrow::Result<std::shared_ptr<arrow::Int32Array>> Assign(const arrow::RecordBatchVector& batches);

  int32_t size() const;
  // Such as "region=EU/created_year=2024".
  std::string Folders(int32_t partition) const;

 private:
  arrow::Result<std::vector<int32_t>> Register(std::vector<std::string> folders);

  const std::vector<PartitionKey> keys_;
  mutable std::mutex mutex_;
  std::deque<std::string> folders_;
  std::unordered_map<std::string_view, int32_t> numbers_;
};

}  // namespace bowshot::files

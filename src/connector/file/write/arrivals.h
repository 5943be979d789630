#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::files {

struct RowHash {
  uint64_t low;
  uint64_t high;

  auto operator<=>(const RowHash&) const = default;
};

// What an incremental load into a folder must know of the rows that have arrived. The next load
// reads again those at the watermark and those without a key, and knows them by their hashes.
struct Arrivals {
  std::string key;
  std::shared_ptr<arrow::Scalar> watermark;  // Null until a row with a key has arrived.
  std::vector<std::string> columns;          // Those that the hashes cover, sorted.
  std::vector<RowHash> at_watermark;
  std::vector<RowHash> without_key;

  arrow::Result<std::string> Serialize() const;
  static arrow::Result<Arrivals> Parse(std::string bytes);
};

// Tells new rows from those that have arrived, and keeps count for the next load. Rows that are
// alike in every column count one by one. Thread-safe.
class ArrivalLog {
 public:
  // `schema` has the key and all other columns of `earlier`.
  static arrow::Result<std::unique_ptr<ArrivalLog>> Open(Arrivals earlier,
                                                         const arrow::Schema& schema);

  // Either is null if it has no rows.
  struct Admission {
    std::shared_ptr<arrow::RecordBatch> fresh;
    std::shared_ptr<arrow::RecordBatch> repeated;
  };
  arrow::Result<Admission> Admit(const std::shared_ptr<arrow::RecordBatch>& batch);

  // Call last.
  Arrivals Finish() { return std::move(now_); }

 private:
  using ArrayPtr = std::shared_ptr<arrow::Array>;

  ArrivalLog() = default;

  arrow::Result<ArrayPtr> KeysOf(const arrow::RecordBatch& batch) const;
  arrow::Result<ArrayPtr> FindFresh(const std::shared_ptr<arrow::RecordBatch>& batch);
  arrow::Status Record(const std::shared_ptr<arrow::RecordBatch>& batch);
  arrow::Status Keep(const std::vector<RowHash>& hashes, std::vector<RowHash>& list);

  int key_index_ = 0;
  std::shared_ptr<arrow::DataType> key_type_;  // Holds the keys and the earlier watermark.
  std::shared_ptr<arrow::Scalar> earlier_watermark_;
  std::vector<std::string> earlier_columns_;
  std::vector<RowHash> earlier_rows_;  // Sorted.

  std::mutex mutex_;
  std::vector<uint32_t> met_;  // At the first of each run of equal `earlier_rows_`.
  Arrivals now_;
};

}  // namespace bowshot::files

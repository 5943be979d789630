#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

class Context;

// Where the next rows come from.
struct RowPosition {
  std::string origin;       // See Split::origin.
  int64_t rows_before = 0;  // In that origin.
};

// The `_sling_*` columns that a job adds to its rows. Thread-safe.
class MetadataColumns {
 public:
  static constexpr std::string_view kLoadedAt = "_sling_loaded_at";

  // None.
  MetadataColumns() = default;

  // Those of the context's job, stamped with the time now. If files are picked by that time,
  // waits until the column can hold it exactly.
  static arrow::Result<MetadataColumns> OfJob(const Context& context);

  int64_t stamp() const { return stamp_; }  // In microseconds since 1970.
  bool numbers_rows() const;                // One reader must then see all rows, in order.

  arrow::Result<std::shared_ptr<arrow::Schema>> AddTo(
      const std::shared_ptr<arrow::Schema>& schema) const;

  // `schema` is what the other AddTo() returned. Advances `position`.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> AddTo(
      const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema,
      RowPosition& position) const;

 private:
  enum class Value { kStamp, kSeconds, kOperation, kOrigin, kRowNumber, kRowId, kRunId };

  arrow::Result<std::shared_ptr<arrow::Array>> Make(Value value, int64_t rows,
                                                    const RowPosition& position) const;

  std::vector<Value> values_;
  arrow::FieldVector fields_;
  int64_t stamp_ = 0;
  std::string run_id_;
  bool repeats_keys_ = false;
};

// Returns a KSUID: 27 letters and digits, which sort by the second in which they were made.
std::string NewId();

}  // namespace bowshot

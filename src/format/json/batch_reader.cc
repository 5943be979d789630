#include "format/json/batch_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/error.h"
#include "format/json/column.h"
#include "format/json/row_reader.h"
#include "format/json/table.h"
#include "format/text/text_file.h"

namespace bowshot::json {
namespace {

// Rows are converted column by column, in strips of about so many values.
constexpr int64_t kStripValues = 4096;
constexpr int64_t kLeastStripRows = 16;
// Ends a batch whose columns take no room.
constexpr int64_t kMostBatchRows = 1 << 17;

void ListColumns(const Member& member, const std::shared_ptr<arrow::ArrayData>& values,
                 arrow::ArrayDataVector& columns) {
  if (member.role != Member::Role::kSpread) return columns.push_back(values);
  for (size_t i = 0; i < member.members.size(); ++i) {
    ListColumns(member.members[i], values->child_data[i], columns);
  }
}

class Reader final : public BatchReader {
 public:
  Reader(std::unique_ptr<RowReader> rows, std::unique_ptr<Column> column, const Table& table,
         const TextFile& file, bool unproven)
      : rows_(std::move(rows)),
        column_(std::move(column)),
        table_(table),
        file_(file),
        unproven_(unproven) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    ARROW_RETURN_NOT_OK(Explain(FillBatch()));
    if (length_ == 0) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const auto values, column_->Finish());
    arrow::ArrayDataVector columns;
    ListColumns(table_.row, values, columns);
    return arrow::RecordBatch::Make(table_.schema, std::exchange(length_, 0), std::move(columns));
  }

 private:
  arrow::Status FillBatch() {
    const int64_t strip = std::max(kStripValues / (table_.fields + 1), kLeastStripRows);
    while (length_ == 0 ||
           (length_ < kMostBatchRows && column_->bytes() < file_.context().batch_bytes())) {
      ARROW_ASSIGN_OR_RAISE(const Tokens rows, rows_->Next(strip));
      if (rows.empty()) break;
      if (Append(rows).ok()) continue;
      // Only row by row does it show which are at fault.
      for (size_t i = 0; i < rows.size(); ++i) {
        const arrow::Status status = Append(rows.subspan(i, 1));
        if (IsGuessMissed(status)) return Within(file_.name(), status);
        if (!status.ok()) ARROW_RETURN_NOT_OK(rows_->Reject(i, status.message()));
      }
    }
    return arrow::Status::OK();
  }

  // Takes all rows or none.
  arrow::Status Append(Tokens rows) {
    arrow::Status status = column_->Append(rows);
    if (status.ok()) {
      length_ += std::ssize(rows);
    } else {
      column_->Truncate(length_);
    }
    return status;
  }

  arrow::Status Explain(arrow::Status status) const {
    if (!unproven_ || !status.IsInvalid() || IsGuessMissed(status)) return status;
    return GuessMissed(file_.name() + ": a row is bad, or a cut fell inside one");
  }

  const std::unique_ptr<RowReader> rows_;
  const std::unique_ptr<Column> column_;
  const Table& table_;
  const TextFile& file_;
  const bool unproven_;
  int64_t length_ = 0;
};

}  // namespace

arrow::Result<std::unique_ptr<BatchReader>> ReadBatches(std::unique_ptr<RowReader> rows,
                                                        const Table& table, const TextFile& file,
                                                        bool unproven) {
  // The shortest element, "1,", may be a decimal of 16 bytes.
  const int64_t list_bytes = std::max(8 * file.max_row_bytes(), file.context().batch_bytes());
  ARROW_ASSIGN_OR_RAISE(auto column, Column::OfRows(table, list_bytes));
  return std::make_unique<Reader>(std::move(rows), std::move(column), table, file, unproven);
}

}  // namespace bowshot::json

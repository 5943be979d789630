#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "format/format.h"
#include "format/parquet/write/layout.h"
#include "format/parquet/write/row_group.h"

namespace bowshot::parquet_format {

// Encodes batches into row groups. It holds compressed pages and one staged page of each column,
// and nothing at all between two row groups.
class RowGroupEncoder : public BlockEncoder {
 public:
  RowGroupEncoder(std::shared_ptr<const Layout> layout, int64_t memory);
  ~RowGroupEncoder() override;

  arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>& batch) override;
  bool full() const override { return full_; }
  int64_t bytes() const override;
  arrow::Status Seal() override;
  std::shared_ptr<arrow::Buffer> TakeSealed() override;
  void PutSealed(std::shared_ptr<arrow::Buffer> bytes) override;

  // Hands over the sealed row group, and starts on the next.
  RowGroup Take();

 private:
  class Columns;

  const std::shared_ptr<const Layout> layout_;
  const int64_t memory_;
  std::unique_ptr<Columns> columns_;  // Null unless rows are being added.
  RowGroup group_;
  bool full_ = false;
};

}  // namespace bowshot::parquet_format

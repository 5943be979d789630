#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/source.h"

namespace bowshot::adbc {

// Gives one batch, or none if that is null.
class OneBatch final : public BatchReader {
 public:
  explicit OneBatch(std::shared_ptr<arrow::RecordBatch> batch) : batch_(std::move(batch)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    return std::exchange(batch_, nullptr);
  }

 private:
  std::shared_ptr<arrow::RecordBatch> batch_;
};

// Passes each column of each batch through a function, which is also given its position.
class TransformedRows final : public BatchReader {
 public:
  using Transform = std::function<arrow::Result<std::shared_ptr<arrow::Array>>(
      const std::shared_ptr<arrow::Array>&, int)>;

  // `rows` have `columns` columns, and outlive this reader unless `owner` keeps them.
  TransformedRows(BatchReader& rows, size_t columns, Transform transform,
                  std::shared_ptr<void> owner = nullptr)
      : owner_(std::move(owner)),
        rows_(rows),
        columns_(columns),
        transform_(std::move(transform)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override;

 private:
  const std::shared_ptr<void> owner_;
  BatchReader& rows_;
  const size_t columns_;
  const Transform transform_;
};

}  // namespace bowshot::adbc

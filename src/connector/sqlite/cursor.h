#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <arrow/status.h>

#include "connector/sqlite/connection.h"
#include "connector/sqlite/decode.h"

namespace bowshot::sqlite {

// Steps through a result, some rows at a time.
class Cursor {
 public:
  Cursor(Connection& connection, Statement statement, int64_t batch_bytes);

  // Replaces the cells with those of the next rows, of which there are none at the end.
  arrow::Status Fetch();
  // Has the next Fetch() leave the cells as they are.
  void Repeat() { repeat_ = true; }

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }
  std::span<const Cells> columns() const { return columns_; }

 private:
  Connection& connection_;
  Statement statement_;  // Null at the end, which releases its lock.
  const int64_t batch_bytes_;
  std::vector<Cells> columns_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  bool repeat_ = false;
};

}  // namespace bowshot::sqlite

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/sqlite/connection.h"
#include "connector/sqlite/decode.h"

namespace bowshot::sqlite {

// Steps through a result, some rows at a time.
class Cursor {
 public:
  Cursor(Connection& connection, Statement statement, int64_t batch_bytes);

  // Reads the rows of a table that lie in a range of rowids, faster than a SELECT of the columns.
  static arrow::Result<std::unique_ptr<Cursor>> Scan(Connection& connection,
                                                     const std::vector<std::string>& columns,
                                                     const std::string& table,
                                                     const std::string& range, int64_t batch_bytes);

  // Replaces the cells with those of the next rows, of which there are none at the end.
  arrow::Status Fetch();
  // Has the next Fetch() leave the cells as they are.
  void Repeat() { repeat_ = true; }

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }
  std::span<const Cells> columns() const { return columns_; }

 private:
  // Appends a row whose values `value(i)` gives, and returns whether the batch is full.
  template <typename GetValue>
  bool AppendRow(GetValue value);

  Connection& connection_;
  Statement statement_;  // Null at the end, which releases its lock.
  const int64_t batch_bytes_;
  std::vector<Cells> columns_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  bool repeat_ = false;
  bool pushed_ = false;  // The statement appends its rows itself.
};

}  // namespace bowshot::sqlite

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/mysql/column_type.h"
#include "core/text/array_parts.h"

namespace bowshot::mysql {

// How the rows of a result are encoded: that of a prepared statement, or that of a plain query.
enum class Protocol { kBinary, kText };

// What becomes of a date that no calendar has, such as 2021-04-00. 0000-00-00 is always NULL.
enum class InvalidDates { kRefuse, kNull };

// Turns the packets of a result into batches whose types are ColumnType::ReadAs().
// After an error, only destruction is allowed.
class RowDecoder {
 public:
  RowDecoder(const std::vector<ResultColumn>& columns, Protocol protocol, InvalidDates policy);

  // Takes the payload of one row's packet.
  arrow::Status Append(std::string_view packet);

  int64_t rows() const { return rows_; }
  // No less than the size of the rows as Arrow data.
  int64_t bytes() const { return packet_bytes_ + rows_ * fixed_row_bytes_; }

  // Hands over the rows and starts again.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Finish();

  // Returns how many dates have become NULL since the last call.
  int64_t TakeNulledDates();

 private:
  // How a value is stored until Finish(). Decimals always come as text, and are kept so.
  enum class Store { kFixed, kBytes, kBits, kDate, kDateTime, kTime };

  struct Column {
    ResultColumn described;
    Store store;
    int width;  // Of one stored value, or of an offset.
    text::GrowingBuffer values;
    text::GrowingBuffer bytes;
    text::NullMask nulls;
  };

  void AppendNull(Column& column) const;
  arrow::Status AppendMoment(Column& column, std::string_view value);
  arrow::Result<std::shared_ptr<arrow::Array>> FinishColumn(Column& column) const;

  const Protocol protocol_;
  const InvalidDates policy_;
  std::vector<Column> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t fixed_row_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t packet_bytes_ = 0;
  int64_t nulled_dates_ = 0;
};

}  // namespace bowshot::mysql

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/postgres/codec/type.h"
#include "connector/postgres/codec/wire.h"

namespace bowshot::postgres {

// How one column of a result is read.
struct ReadColumn {
  // An ArrowType() of `type`, or binary to keep the values as they are on the wire.
  std::shared_ptr<arrow::Field> field;
  Type type;
  bool guessed = false;       // A numeric that does not fit is a missed guess.
  bool null_misfits = false;  // A value that Arrow cannot hold becomes NULL instead of a refusal.
};

// Whether some value of the type has no form in its ArrowType().
bool CanMisfit(const Type& type);

class ValueDecoder;

// Turns binary tuples into record batches. After an error, only destruction is allowed.
class BatchDecoder {
 public:
  // The columns must outlive the decoder.
  explicit BatchDecoder(std::span<const ReadColumn> columns);
  ~BatchDecoder();

  // Each cursor spans the values of one tuple, and is used up. The work goes column by column,
  // so it is fastest for a few hundred tuples that fit the processor's cache together.
  arrow::Status Append(std::span<Cursor> tuples);

  // The size of the batch so far.
  int64_t rows() const { return rows_; }
  int64_t bytes() const;

  // Returns what was appended since the last call.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Finish();

  // The number of values of a column that have become NULL.
  int64_t nulled(int column) const { return nulled_[column]; }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int64_t> nulled_;
  std::vector<std::unique_ptr<ValueDecoder>> decoders_;
  int64_t rows_ = 0;
};

}  // namespace bowshot::postgres

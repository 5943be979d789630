#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/file/store/scratch.h"

namespace bowshot::files {

inline constexpr int32_t kBuckets = 128;

// Concatenates, without copying a lone array.
arrow::Result<std::shared_ptr<arrow::Array>> JoinArrays(const arrow::ArrayVector& arrays);

// Some rows of one bucket, in memory or on disk.
struct Piece {
  int32_t bucket = 0;
  int32_t partition = 0;  // Of every row, or kMixed.
  int64_t segment = 0;    // Left to the caller.
  int64_t bytes = 0;
  std::shared_ptr<arrow::RecordBatch> rows;
  Scratch::Extent extent;

  static constexpr int32_t kMixed = -1;
};

// Sorts rows into kBuckets buckets by one digit of their partition's number, and keeps them.
// Applied again to a bucket with the next digit, it separates any number of partitions while
// every piece stays large enough to be cheap. Thread-safe.
class BucketSorter {
 public:
  // `schema` is that of the rows. Pieces have one more column, last: the partition's number.
  BucketSorter(const arrow::Schema& schema, std::string scratch_folder);

  // Returns a piece for each bucket that gets rows, which stay in order. `digit` is 1, kBuckets,
  // its square and so on. They are kept in memory if `allowance` covers them, which is reduced.
  arrow::Result<std::vector<Piece>> Sort(arrow::RecordBatchVector batches,
                                         const std::shared_ptr<arrow::Int32Array>& partitions,
                                         int32_t digit, std::atomic<int64_t>& allowance);

  // Returns a piece's rows. Call once for each.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Take(Piece piece);

 private:
  const std::shared_ptr<arrow::Schema> schema_;
  Scratch scratch_;
};

}  // namespace bowshot::files

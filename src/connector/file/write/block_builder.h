#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "format/format.h"

namespace bowshot::files {

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// How much a block or a file may hold. One row always fits.
struct Room {
  int64_t rows = kUnlimited;
  int64_t bytes = kUnlimited;
};

// Where sealed blocks go.
class BlockOutput {
 public:
  virtual ~BlockOutput() = default;

  // What the next block should not exceed.
  virtual Room room() const { return {}; }
  // Takes the sealed block, and leaves the encoder empty.
  virtual arrow::Status Append(BlockEncoder& block, int64_t rows) = 0;
};

// Encodes batches into blocks that are as large as the format and the output allow.
// Not thread-safe.
class BlockBuilder {
 public:
  BlockBuilder(const FileEncoding& encoding, int64_t memory)
      : encoding_(encoding), memory_(memory) {}
  // Takes half of a worker's memory.
  BlockBuilder(const FileEncoding& encoding, const Context& context);

  // Between two calls of Flush(), all calls name the same output.
  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch, BlockOutput& output);
  // Ends the block, if there is one.
  arrow::Status Flush(BlockOutput& output);

 private:
  int64_t RowsThatFit(const arrow::RecordBatch& batch) const;

  const FileEncoding& encoding_;
  const int64_t memory_;
  std::unique_ptr<BlockEncoder> encoder_;  // Made on first use.
  Room room_;
  int64_t rows_ = 0;
};

}  // namespace bowshot::files

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/copy.h"
#include "core/sink.h"

namespace bowshot {

class Context;
struct Pass;

// Checksums of a set of rows: sums of hashes, so neither order nor batching matters.
struct Digest {
  struct Column {
    uint64_t sum = 0;
    int64_t nulls = 0;
    std::string misfit;  // Why some value could not be read as the compared type.
  };

  int64_t rows = 0;
  uint64_t row_sum = 0;  // Tells values that changed rows, which the columns' sums cannot.
  std::vector<Column> columns;
};

// A sink that adds up a digest of the `compared` columns, found by name and cast to their types.
// It passes everything on to `next`, if there is one. The digest is whole once the writers finish.
std::unique_ptr<Sink> DigestingSink(arrow::FieldVector compared, Digest& digest,
                                    std::unique_ptr<Sink> next);

// Reads a whole pass into a digest.
arrow::Result<Digest> DigestOf(Context& context, const Pass& pass,
                               const arrow::FieldVector& compared);

Comparison Compare(const arrow::FieldVector& compared, const Digest& source, const Digest& target);

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/postgres/codec/decoder.h"
#include "connector/postgres/codec/wire.h"
#include "core/source.h"

namespace bowshot {
class Context;
}

namespace bowshot::postgres {

class Connection;

// The rows of one statement, in binary.
class TupleStream {
 public:
  // The most tuples that one call returns: they and their columns stay in the processor's cache.
  static constexpr size_t kMostTuples = 256;

  virtual ~TupleStream() = default;

  // Returns cursors over the values of the next tuples, valid until the next call, and none at
  // the end. Is not called after the end.
  virtual arrow::Result<std::span<Cursor>> Next() = 0;
};

// The arrow lane: runs CopyStatement(select). Unless the stream is read to its end, the connection
// can only be destroyed.
arrow::Result<std::unique_ptr<TupleStream>> CopyOut(Connection& connection,
                                                    const std::string& select);
std::string CopyStatement(const std::string& select);
// Says why CopyOut() cannot be used on a connection, or is empty.
std::string CopyOutObstacle(const Connection& connection);

// The rows lane: runs the SELECT as it is. Unless the stream is read to its end, the connection
// needs a Finish().
arrow::Result<std::unique_ptr<TupleStream>> SelectRows(Connection& connection,
                                                       const std::string& select);

// Tuples in memory.
class SavedTuples {
 public:
  void Add(std::span<const Cursor> tuples);
  int64_t bytes() const { return std::ssize(bytes_) - kCursorSlack; }
  // The stream must not outlive this.
  std::unique_ptr<TupleStream> Read() const;

 private:
  std::string bytes_ = std::string(kCursorSlack, '\0');
  std::vector<size_t> ends_;
};

// Decodes a stream, and destroys it as soon as it has ended.
std::unique_ptr<BatchReader> DecodeTuples(std::unique_ptr<TupleStream> tuples,
                                          std::vector<ReadColumn> columns, Context& context);

}  // namespace bowshot::postgres

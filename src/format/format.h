#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include "core/options.h"

namespace bowshot {

class Context;
class Source;
struct ReadRequest;

// The bytes of one file, wherever they live. They can be read any number of times.
struct InputFile {
  std::string name;  // For messages.
  int64_t size = 0;
  // The codec around the whole file, as in "a.csv.gz".
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
  // Each read is a request over the network: make few and large ones.
  bool remote = false;
  // Thread-safe. Hold the result only while reading: a source may have thousands of files.
  std::function<arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>>()> open;
};

// Encodes rows into a block: a run of rows that can be added to a file in one piece, such as a
// row group. Reused for block after block. Not thread-safe.
class BlockEncoder {
 public:
  virtual ~BlockEncoder() = default;

  // Encodes rows from the start of `batch`, as many as the block has room for, and returns how
  // many: at least one unless the block is full.
  virtual arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;
  virtual bool full() const = 0;
  // The block's size in the file: an estimate until Seal().
  virtual int64_t bytes() const = 0;

  // Finishes the encoding of a block that has rows, so that appending it is only I/O.
  virtual arrow::Status Seal() = 0;

  // Returns the sealed block as opaque bytes and empties the encoder, so that a worker whose turn
  // has not come can set the block aside. They are valid until the encoder's next call. A format
  // that cannot do this returns null and changes nothing.
  virtual std::shared_ptr<arrow::Buffer> TakeSealed() { return nullptr; }
  // Has an empty encoder hold what TakeSealed() of any encoder of the same FileEncoding returned.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): overrides keep it.
  virtual void PutSealed(std::shared_ptr<arrow::Buffer> /*bytes*/) {}
};

// Puts blocks into one file. Not thread-safe. Never closes its stream.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  // Writes the sealed block of any encoder of the same FileEncoding, and empties that encoder.
  virtual arrow::Status Append(BlockEncoder& block) = 0;

  // Writes whatever ends the file. A file without blocks is valid too.
  virtual arrow::Status Finish() = 0;
};

// One format with its options, set up for one schema. Thread-safe; outlives what it makes.
class FileEncoding {
 public:
  virtual ~FileEncoding() = default;

  // The offered columns, in the types that encoders take. See Landing::schema.
  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  // The format's own name of each column's type, for `bowshot plan`.
  virtual std::vector<std::string> type_names() const = 0;

  // The encoder is full before it holds much more than `memory` bytes.
  virtual arrow::Result<std::unique_ptr<BlockEncoder>> NewEncoder(int64_t memory) const = 0;
  virtual arrow::Result<std::unique_ptr<FileWriter>> NewFile(
      std::shared_ptr<arrow::io::OutputStream> stream) const = 0;
};

struct EncodingRequest {
  std::shared_ptr<arrow::Schema> offered;
  // The codec around the whole file, for a format with `outer_compression`.
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
  // The bytes go to a pipe, whose reader cannot seek.
  bool piped = false;
};

// One file format: bytes to batches and back, knowing nothing of where the bytes live.
struct Format {
  std::string_view name;                     // For `--format`.
  std::vector<std::string_view> extensions;  // In lower case with the dot, the usual one first.
  bool outer_compression = false;  // Files are compressed whole and get a suffix, as CSV is.
  bool dictionaries = false;       // See TargetTraits.
  bool untyped = false;            // Stores only text. See ReadRequest::verbatim_except.

  // Reads only what the schema needs. The source's splits are ordered, and its errors name
  // the file.
  arrow::Result<std::unique_ptr<Source>> (*open)(const InputFile&, const ReadRequest&,
                                                 Context&) = nullptr;
  arrow::Result<std::unique_ptr<FileEncoding>> (*encode)(const EncodingRequest&,
                                                         Context&) = nullptr;
};

// A format without `outer_compression` reads these itself. For the others, EncodingRequest has
// the codec.
inline constexpr Option kCompression{"compression", Option::Kind::kChoice,
                                     "Codec of the files written (Parquet: snappy; others: none)",
                                     "snappy|zstd|gzip|lz4|none"};
inline constexpr Option kCompressionLevel{"compression-level", Option::Kind::kInteger,
                                          "Level of zstd or gzip"};

}  // namespace bowshot

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <parquet/types.h>

#include "format/parquet/codec/memory.h"
#include "format/parquet/types.h"
#include "format/parquet/write/bounds.h"
#include "format/parquet/write/layout.h"
#include "format/parquet/write/selection.h"

namespace bowshot::parquet_format {

// What the encoders of one row group share: their limits, and memory that none keeps between
// calls.
struct Workspace {
  Workspace(const ParquetWriterOptions& options, int64_t page_bytes, int64_t dictionary_bytes)
      : options(options),
        page_bytes(page_bytes),
        dictionary_bytes(dictionary_bytes),
        page(options.pool),
        keys(options.pool),
        strings(options.pool),
        offsets(options.pool) {}

  const ParquetWriterOptions& options;
  const int64_t page_bytes;
  const int64_t dictionary_bytes;
  bool overdrawn = false;  // The row group has used up its memory, and ends with this step.

  Bytes page;
  PoolVector<uint32_t> keys;
  Bytes strings;
  PoolVector<int32_t> offsets;
};

struct EncodedValues {
  parquet::Encoding::type encoding;
  std::optional<Bounds> bounds;  // None without values or without an order.
  ByteSpan tail;  // The end of the values, if that lies staged as it is to be written.
};

// Stages and encodes the values of one column chunk. A chunk starts with a dictionary, and once
// that stops paying, its remaining pages do without.
class ValueEncoder {
 public:
  virtual ~ValueEncoder() = default;

  // Stages values, none of them null.
  virtual void Add(const DataPtr& array, const Selection& values) = 0;

  virtual int64_t staged_bytes() const = 0;
  virtual int64_t memory() const = 0;
  // Nothing more can be added before EncodePage().
  virtual bool page_must_end() const { return false; }

  // Appends the staged values to `page`, but for their tail. `pages_left` is a guess at how many
  // such pages the chunk will yet have, this one included.
  virtual EncodedValues EncodePage(int pages_left, Bytes& page) = 0;
  // Forgets the staged values, once they are encoded.
  virtual void Clear() = 0;

  // Appends the values that the keys of all pages refer to, and returns how many they are.
  virtual int32_t EncodeDictionary(Bytes& /*page*/) const { return 0; }

  // These append hashes for a bloom filter: after encoding a page without keys, and at the end.
  virtual void HashStaged(PoolVector<uint64_t>& /*hashes*/) const {}
  virtual void HashDictionary(PoolVector<uint64_t>& /*hashes*/) const {}

  // The length of all values so far, for a column of strings.
  virtual std::optional<int64_t> string_bytes() const { return std::nullopt; }
};

// The leaf and the workspace must outlive the encoder.
std::unique_ptr<ValueEncoder> MakeValueEncoder(const Leaf& leaf, Workspace& workspace);

// The rest is for the encoders themselves.

std::unique_ptr<ValueEncoder> MakeNumberEncoder(const Leaf& leaf, Workspace& workspace);
std::unique_ptr<ValueEncoder> MakeStringEncoder(const Leaf& leaf, Workspace& workspace);

// Beyond this, looking values up costs more time than the smaller file is worth.
inline constexpr int64_t kMaxDictionarySize = 1 << 16;

// Whether to give up a dictionary that has `distinct` values after the first `seen`: because the
// chunk is likely to have more than `limit` in all, or there is no memory for it to grow.
bool TooManyDistinct(int64_t distinct, int64_t seen, int64_t limit, const Workspace& workspace);

void EncodeKeys(std::span<const uint32_t> keys, int64_t dictionary_size, Bytes& page);

uint64_t BloomHash(const void* value, int64_t size);

[[noreturn]] void RefuseOverlongDecimal(const Leaf& leaf);

}  // namespace bowshot::parquet_format

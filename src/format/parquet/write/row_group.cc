#include "format/parquet/write/row_group.h"

#include <type_traits>
#include <utility>

#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

// Counts bytes if it has nowhere to put them.
struct Putter {
  uint8_t* out = nullptr;
  int64_t position = 0;

  void Raw(const void* data, int64_t size) {
    if (out) std::memcpy(out + position, data, size);
    position += size;
  }
  void Contents(BufferPtr& bytes, int64_t size) {
    Raw(bytes->data(), size);
    if (out) bytes = nullptr;
  }
};

struct Taker {
  BufferPtr in;
  int64_t position = 0;

  void Raw(void* data, int64_t size) {
    std::memcpy(data, in->data() + std::exchange(position, position + size), size);
  }
  void Contents(BufferPtr& bytes, int64_t size) {
    bytes = arrow::SliceBuffer(in, std::exchange(position, position + size), size);
  }
};

// Each of these moves its arguments to a Putter or from a Taker, so the two cannot disagree.

template <typename... Plain>
void Move(auto& mover, Plain&... values) {
  static_assert((std::is_trivially_copyable_v<Plain> && ...));
  (mover.Raw(&values, sizeof(values)), ...);
}

void MoveSize(auto& mover, auto& list) {
  size_t size = list.size();
  Move(mover, size);
  list.resize(size);
}

void MoveText(auto& mover, std::string& text) {
  MoveSize(mover, text);
  mover.Raw(text.data(), std::ssize(text));
}

void MoveStatistics(auto& mover, parquet::EncodedStatistics& statistics) {
  std::string min = statistics.min();
  std::string max = statistics.max();
  bool is_signed = statistics.is_signed();
  MoveText(mover, min);
  MoveText(mover, max);
  Move(mover, is_signed, statistics.has_min, statistics.is_min_value_exact,
       statistics.is_max_value_exact, statistics.has_null_count, statistics.null_count);
  statistics.set_is_signed(is_signed);
  if (statistics.has_min) statistics.set_min(std::move(min)).set_max(std::move(max));
}

void MoveGroup(auto& mover, RowGroup& group) {
  Move(mover, group.rows);
  MoveSize(mover, group.chunks);
  for (Chunk& chunk : group.chunks) {
    Move(mover, chunk.has_dictionary, chunk.bytes, chunk.entries, chunk.string_bytes);
    MoveStatistics(mover, chunk.statistics);
    MoveText(mover, chunk.column_index);
    MoveText(mover, chunk.bloom_filter);
    MoveSize(mover, chunk.pages);
    for (Page& page : chunk.pages) {
      int64_t size = page.bytes ? page.bytes->size() : 0;
      Move(mover, size, page.uncompressed_size, page.encoding, page.first_row);
      mover.Contents(page.bytes, size);
    }
  }
}

}  // namespace

int64_t RowGroup::bytes() const {
  int64_t bytes = 0;
  for (const Chunk& chunk : chunks) bytes += chunk.bytes + std::ssize(chunk.bloom_filter);
  return bytes;
}

BufferPtr RowGroup::Flatten(arrow::MemoryPool* pool) {
  Putter counter;
  MoveGroup(counter, *this);
  BufferPtr flat = OrThrow(arrow::AllocateBuffer(counter.position, pool));
  Putter putter{flat->mutable_data()};
  MoveGroup(putter, *this);
  *this = {};
  return flat;
}

RowGroup RowGroup::Unflatten(const BufferPtr& flat) {
  RowGroup group;
  Taker taker{flat};
  MoveGroup(taker, group);
  return group;
}

}  // namespace bowshot::parquet_format

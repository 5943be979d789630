#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

#include "format/parquet/codec/memory.h"
#include "format/parquet/types.h"
#include "format/parquet/write/layout.h"
#include "format/parquet/write/selection.h"

namespace bowshot::parquet_format {

// Stands in a list of definition levels for an entry that has a value, whatever its depth. So a
// level without nulls changes nothing, and costs nothing.
inline constexpr uint8_t kDefined = 0xFF;

// Some rows of a column as Parquet sees them at one depth: an entry for each value, and one for
// each null or empty list above.
struct Entries {
  int64_t count = 0;
  const uint8_t* definition = nullptr;  // Null if all are kDefined.
  const uint8_t* repetition = nullptr;  // Null outside lists.
  Selection values;                     // One for each entry that is kDefined.
};

// Returns about the bytes that encoders would stage for some rows of an array. Strings behind
// dictionary keys count only if `expand_keys`.
int64_t Weigh(const Node& node, const arrow::ArrayData& array, int64_t first_row, int64_t rows,
              bool expand_keys);

// Takes columns apart into the levels and values of their leaves, a whole depth at a time.
class Shredder {
 public:
  // Is given a leaf's number, the array that holds its values, and entries that last for the call.
  using Visit = std::function<void(int leaf, const DataPtr& array, const Entries&)>;

  Shredder(const Layout& layout, Visit visit) : layout_(layout), visit_(std::move(visit)) {}

  // Visits each leaf of the column once. Throws on a null in a field that takes none.
  void Shred(const Node& column, const DataPtr& array, int64_t first_row, int64_t rows);

 private:
  // Holds the entries that one step of the descent has made.
  struct Frame {
    explicit Frame(arrow::MemoryPool* pool) : definition(pool), repetition(pool), steps(pool) {}

    Bytes definition;
    Bytes repetition;
    PoolVector<int64_t> steps;
  };

  // `depth` is the first frame that is free. Positions do not yet include the array's offset.
  void Descend(const Node& node, const DataPtr& array, Entries entries, size_t depth);
  Frame& FrameAt(size_t depth);

  static Entries DropNulls(const arrow::ArrayData& array, const Entries& entries, uint8_t level,
                           Frame& frame);
  static Entries EnterLists(const Node& node, const arrow::ArrayData& array, const Entries& entries,
                            Frame& frame);

  const Layout& layout_;
  Visit visit_;
  std::deque<Frame> frames_;
};

}  // namespace bowshot::parquet_format

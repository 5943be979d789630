#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowshot::sql {

struct LoadPlan;

// Proves that no two rows of a load share a key, which spares the database a sort of them all.
// It gives up on many rows, and on keys that may be equal without being the same bytes.
class KeyHashes {
 public:
  void Add(const LoadPlan& plan, const arrow::RecordBatch& batch, size_t max_rows);
  void Add(const KeyHashes& other);

  // False if some keys may be equal. Call once, last.
  bool AllDiffer();

 private:
  void GiveUp();

  std::vector<uint64_t> hashes_;
  bool gave_up_ = false;
};

}  // namespace bowshot::sql

#pragma once

#include <cstdint>

namespace bowshot::parquet_format {

// Positions in an array's buffers: a range, or a list that is owned elsewhere.
struct Selection {
  int64_t first = 0;
  int64_t count = 0;
  const int64_t* steps = nullptr;  // Each position less `first`; null for a range.

  int64_t operator[](int64_t index) const { return first + (steps ? steps[index] : index); }
  Selection Shifted(int64_t offset) const { return {first + offset, count, steps}; }

  // Calls `visit(index, position)` in order, from a loop made for the kind of selection.
  template <typename Visit>
  [[gnu::always_inline]] void ForEach(const Visit& visit) const {
    const auto [start, size, list] = *this;  // Stores by `visit` cannot change these.
    if (list == nullptr) {
      for (int64_t i = 0; i < size; ++i) visit(i, start + i);
    } else {
      for (int64_t i = 0; i < size; ++i) visit(i, start + list[i]);
    }
  }
};

}  // namespace bowshot::parquet_format

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/source.h"

namespace bowshot::postgres {

// One table that holds rows: the table itself, a partition or a child.
struct Heap {
  int64_t pages = 0;
  int64_t bytes = 0;  // Long values included, which lie outside the pages.
};

// Cuts the heaps at the same page numbers, so that all are read through their parent, with its
// privileges and policies. Each token is a condition on ctid, or empty if there is only one.
// Together they cover every page, whatever the sizes were when they were measured.
std::vector<Split> CutIntoPageRanges(std::span<const Heap> heaps, int threads);

}  // namespace bowshot::postgres

#include "connector/postgres/page_ranges.h"

#include <algorithm>
#include <ranges>
#include <string>

namespace bowshot::postgres {
namespace {

constexpr int64_t kSmallestBytes = 4 << 20;
constexpr int64_t kUsualLargestBytes = 64 << 20;
constexpr int64_t kUsualMostSplits = 500;

int64_t BytesBefore(std::span<const Heap> heaps, int64_t page) {
  double bytes = 0;
  for (const Heap& heap : heaps) {
    if (heap.pages > 0) bytes += 1.0 * heap.bytes * std::min(page, heap.pages) / heap.pages;
  }
  return static_cast<int64_t>(bytes);
}

Split PageRange(int64_t begin, int64_t end, bool last, int64_t bytes) {
  const std::string from = "ctid >= '(" + std::to_string(begin) + ",0)'";
  const std::string label = "pages " + std::to_string(begin) + " to ";
  if (last)
    return begin == 0 ? Split{"", "all rows", bytes} : Split{from, label + "the end", bytes};
  return {from + " AND ctid < '(" + std::to_string(end) + ",0)'", label + std::to_string(end - 1),
          bytes};
}

}  // namespace

std::vector<Split> CutIntoPageRanges(std::span<const Heap> heaps, int threads) {
  int64_t pages = 0;
  for (const Heap& heap : heaps) pages = std::max(pages, heap.pages);
  const int64_t total = BytesBefore(heaps, pages);
  const int64_t largest = std::max(kUsualLargestBytes, total / kUsualMostSplits);

  // Each split costs a round trip, so they begin large. They shrink so that workers end together.
  std::vector<Split> splits;
  int64_t begin = 0;
  do {
    const int64_t done = BytesBefore(heaps, begin);
    const int64_t size = std::clamp((total - done) / (2 * threads), kSmallestBytes, largest);
    int64_t end = pages;
    if (threads > 1 && total - done >= size + kSmallestBytes) {
      const auto later = std::views::iota(begin + 1, pages);
      const auto too_early = [&](int64_t page) { return BytesBefore(heaps, page) < done + size; };
      end = begin + 1 + (std::ranges::partition_point(later, too_early) - later.begin());
    }
    splits.push_back(PageRange(begin, end, end == pages, BytesBefore(heaps, end) - done));
    begin = end;
  } while (begin < pages);
  return splits;
}

}  // namespace bowshot::postgres

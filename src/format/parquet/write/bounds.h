#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace parquet {
class EncodedStatistics;
}

namespace bowshot::parquet_format {

// How a column's values compare, in their PLAIN form.
enum class Order {
  kNone,
  // Little-endian numbers.
  kSigned,
  kUnsigned,
  kFloat,  // With -0 below +0, and NaN beyond the infinity of its sign.
  // Strings of bytes.
  kBytes,
  kText,
  kDecimal,  // Big-endian two's complement.
};

// Longer bounds are shortened: in a chunk's statistics, and in the page index.
inline constexpr size_t kChunkBoundBytes = 256;
inline constexpr size_t kPageBoundBytes = 64;

// The least and greatest of some values. Of a longer value, kChunkBoundBytes + 1 bytes suffice.
struct Bounds {
  std::string min;
  std::string max;
};

bool Less(Order order, std::string_view a, std::string_view b);

void Include(Order order, const Bounds& part, std::optional<Bounds>& whole);

// Sets bounds of at most `limit` bytes that hold for every reader, or none if there are no such.
void SetBounds(Order order, Bounds bounds, size_t limit, parquet::EncodedStatistics& statistics);

}  // namespace bowshot::parquet_format

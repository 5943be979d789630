#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace bowshot::csv {

// One bit for each byte of a text.
class ByteMarks {
 public:
  // Makes room, and leaves the bits to be written.
  uint64_t* Resize(size_t bytes) {
    if (words_.size() < bytes / 64 + 2) words_.resize(bytes / 64 + 2);
    return words_.data();
  }

  bool Any(size_t begin, size_t end) const {
    for (; end - begin > kSpan; begin += kSpan) {
      if (Bits(begin, kSpan) != 0) return true;
    }
    return Bits(begin, end - begin) != 0;
  }

  // Calls `visit` with each marked offset from `begin` to `end`.
  template <typename Visit>
  void ForEach(size_t begin, size_t end, Visit visit) const {
    for (; begin < end; begin += kSpan) {
      uint64_t bits = Bits(begin, end - begin < kSpan ? end - begin : kSpan);
      for (; bits != 0; bits &= bits - 1) visit(begin + std::countr_zero(bits));
    }
  }

 private:
  static constexpr size_t kSpan = 56;  // The bits that one unaligned load is sure to hold.

  uint64_t Bits(size_t begin, size_t count) const {
    uint64_t word;
    std::memcpy(&word, reinterpret_cast<const char*>(words_.data()) + begin / 8, sizeof word);
    return word >> begin % 8 & ((uint64_t{1} << count) - 1);
  }

  std::vector<uint64_t> words_;
};

}  // namespace bowshot::csv

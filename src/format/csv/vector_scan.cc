#include "format/csv/vector_scan.h"

#include <bit>
#include <cstdint>

// Highway compiles this file once for each instruction set. These add nothing for comparing bytes.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/csv/vector_scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bowshot::csv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kBlock = 64;

// One bit for each byte of a block.
struct Masks {
  uint64_t delimiters = 0;
  uint64_t quotes = 0;
  uint64_t line_feeds = 0;
  uint64_t returns = 0;
  uint64_t present = 0;  // The bytes before the end of the text.
};

HWY_INLINE Masks Classify(std::string_view text, size_t at, char delimiter, char quote) {
  const hn::CappedTag<uint8_t, kBlock> tag;
  Masks masks;
  HWY_UNROLL(4)
  for (size_t lane = 0; lane < kBlock; lane += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text.data()) + at + lane);
    masks.delimiters |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, delimiter))) << lane;
    masks.quotes |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, quote))) << lane;
    masks.line_feeds |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, '\n'))) << lane;
    masks.returns |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, '\r'))) << lane;
  }
  const uint64_t present =
      text.size() - at < kBlock ? (uint64_t{1} << (text.size() - at)) - 1 : ~0ULL;
  return {masks.delimiters & present, quote == 0 ? 0 : masks.quotes & present,
          masks.line_feeds & present, masks.returns & present, present};
}

// Sets each bit that has an odd number of set bits at or below it.
HWY_INLINE uint64_t RunningParity(uint64_t bits) {
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

HWY_INLINE uint32_t LowestBit(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _tzcnt_u64(bits);  // GCC would turn the zero case of the next into a branch.
#else
  return std::countr_zero(bits);
#endif
}

// Writes the offsets of the set bits, and some garbage after them: fixed rounds leave few
// branches to mispredict. Volatile keeps the compiler from packing them into vectors first.
HWY_INLINE void WriteOffsets(uint64_t bits, uint32_t base, volatile uint32_t* out) {
  HWY_UNROLL(4)
  for (int i = 0; i < 4; ++i, bits &= bits - 1) *out++ = base + LowestBit(bits);
  while (bits != 0) {
    HWY_UNROLL(8)
    for (int i = 0; i < 8; ++i, bits &= bits - 1) *out++ = base + LowestBit(bits);
  }
}

bool Scan(std::string_view text, const Dialect& given, RowIndex::Tables& result) {
  // Copies, which the compiler can keep in registers.
  const Dialect dialect = given;
  RowIndex::Tables tables = result;
  // What the last block's last byte says about the next.
  uint64_t in_quotes = 0;  // All bits or none.
  uint64_t after_edge = 1;
  uint64_t after_closing = 0;
  uint32_t row_start = 0;

  size_t at = 0;
  for (; at < text.size() && !tables.Enough(at) && tables.field_count - row_start <= kMaxColumns;
       at += kBlock) {
    const Masks masks = Classify(text, at, dialect.delimiter, dialect.quote);
    uint64_t edges = masks.delimiters | masks.line_feeds | masks.returns;
    uint64_t doubled = 0;
    if ((masks.quotes | in_quotes | after_closing) != 0) {
      // A doubled quote reads as closing and opening again.
      const uint64_t inside = RunningParity(masks.quotes) ^ in_quotes;
      const uint64_t opening = masks.quotes & inside;
      const uint64_t closing = masks.quotes & ~inside;
      const uint64_t past_closing = (closing << 1 | after_closing) & masks.present;
      edges &= ~inside;
      const uint64_t stray = opening & ~(edges << 1 | after_edge | past_closing);
      if ((stray | (past_closing & ~(edges | opening))) != 0) return false;
      doubled = past_closing & opening;
      in_quotes = 0 - (inside >> 63);
      after_closing = closing >> 63;
      tables.has_quotes = true;
      tables.has_drops |= doubled != 0;
    }
    after_edge = edges >> 63;
    tables.drops[at / kBlock] = doubled;

    if (masks.returns != 0) {
      const uint64_t feed_follows = at + kBlock < text.size() && text[at + kBlock] == '\n';
      edges &= ~(masks.returns & (masks.line_feeds >> 1 | feed_follows << 63));
    }
    WriteOffsets(edges, at, tables.ends + tables.field_count);
    for (uint64_t breaks = edges & ~masks.delimiters; breaks != 0; breaks &= breaks - 1) {
      const uint32_t row_end = tables.field_count + std::popcount(edges & (breaks ^ (breaks - 1)));
      tables.rows[tables.row_count++] = {row_start, row_end - row_start};
      row_start = row_end;
    }
    tables.field_count += std::popcount(edges);
  }
  tables.scanned = at;
  tables.in_quotes = in_quotes != 0;
  result = tables;
  return true;
}

bool Mark(std::string_view text, char delimiter, uint64_t* special, uint64_t* quotes) {
  uint64_t any = 0;
  for (size_t at = 0; at < text.size(); at += kBlock) {
    const Masks masks = Classify(text, at, delimiter, '"');
    special[at / kBlock] = masks.delimiters | masks.quotes | masks.line_feeds | masks.returns;
    quotes[at / kBlock] = masks.quotes;
    any |= special[at / kBlock];
  }
  return any != 0;
}

}  // namespace
}  // namespace bowshot::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bowshot::csv {

HWY_EXPORT(Scan);
HWY_EXPORT(Mark);

bool ScanWithVectors(std::string_view text, const Dialect& dialect, RowIndex::Tables& tables) {
  return HWY_DYNAMIC_DISPATCH(Scan)(text, dialect, tables);
}

bool MarkSpecialBytes(std::string_view text, char delimiter, ByteMarks& special,
                      ByteMarks& quotes) {
  return HWY_DYNAMIC_DISPATCH(Mark)(text, delimiter, special.Resize(text.size()),
                                    quotes.Resize(text.size()));
}

}  // namespace bowshot::csv
#endif

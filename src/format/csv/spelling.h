#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/text/text_buffer.h"

namespace bowshot::csv {

// The ways in which a column's values may be written. All but the first allow spaces around them.
enum class Spelling {
  kPlain,       // As core/text reads them.
  kPadded,      //
  kPoint,       // 1,234.50   1'234.50   (20.00)
  kComma,       // 1.234,50   1 234,50   20,00-
  kDayFirst,    // 31/01/2024 and 31.1.2024. Like the next, also 2024/01/31, 31 Jan 2024,
  kMonthFirst,  // 01/31/2024.               January 31, 2024, and times such as 5:07 PM.
  kUnordered,   // Just the dates on which those two agree.
};
inline constexpr int kSpellings = 6;  // That are guessed among: all but the last.

// A value in the plain spelling, and what its own has shown.
struct Respelled {
  enum Clue : uint8_t {
    kDecimalMark = 1,
    kGroups = 2,     // Of thousands.
    kBareWhole = 4,  // A number with neither.
    kOrder = 8,      // Day and month are different numbers, told apart only by their places.
    kAmount = 16,    // Groups that are no IPv4 address, as 192.168.100.200 may be.
  };

  std::string_view text;  // With a null data() if there were only spaces.
  uint8_t clues = 0;
};

// A value grows by at most so many bytes.
inline constexpr size_t kRespellingGrowth = 16;

// Appends the value to `out`, unless it is not in this spelling. Whether the result is a valid
// number or date is left to its parser. Where the user has `named` the spelling, dates may also
// have two-digit years, from 1969 to 2068.
std::optional<Respelled> Respell(std::string_view value, Spelling spelling, bool named,
                                 TextBuffer& out);

}  // namespace bowshot::csv

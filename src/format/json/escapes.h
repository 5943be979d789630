#pragma once

#include <string_view>

namespace bowshot::json {

enum class Escapes { kSound, kHalfSurrogatePair, kMalformed };

// Writes the UTF-8 that the inside of a JSON string stands for, which is never longer, and moves
// `out` past it. What it writes is of use only if the escapes are sound.
Escapes Unescape(std::string_view text, char*& out);

}  // namespace bowshot::json

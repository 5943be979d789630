#pragma once

#include <string_view>

namespace bowshot {

// In the names of columns, tables and streams, "*" stands for any text and "?" for one character.
bool HasWildcard(std::string_view pattern);

// Ignores the case of ASCII letters.
bool MatchesWildcard(std::string_view pattern, std::string_view name);

}  // namespace bowshot

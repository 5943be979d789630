#include "core/wildcard.h"

#include <string>

#include <fnmatch.h>

namespace bowshot {

bool HasWildcard(std::string_view pattern) {
  return pattern.find_first_of("*?") != std::string_view::npos;
}

bool MatchesWildcard(std::string_view pattern, std::string_view name) {
  std::string escaped;
  for (const char c : pattern) escaped.append(c == '[' || c == '\\' ? 1 : 0, '\\') += c;
  return fnmatch(escaped.c_str(), std::string(name).c_str(), FNM_CASEFOLD) == 0;
}

}  // namespace bowshot

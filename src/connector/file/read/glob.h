#pragma once

#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "connector/file/publication.h"

namespace bowshot::files {

bool HasWildcard(std::string_view path);

// Whether a relative path matches a pattern of "*", "?", "[...]" and, as a whole name, "**" for
// any number of folders. Wildcards pass over hidden folders and marker files.
bool MatchesGlob(std::string_view pattern, std::string_view path);

struct GlobMatches {
  Place base;  // The folder above the first wildcard.
  std::vector<PublishedFile> files;
};

// A pattern that ends in "/" matches all that is in the folders that it matches.
arrow::Result<GlobMatches> ExpandGlob(const Place& pattern);

}  // namespace bowshot::files

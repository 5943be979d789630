#include "connector/file/read/glob.h"

#include <algorithm>
#include <span>
#include <string>

#include <fnmatch.h>

#include "connector/file/formats.h"
#include "connector/file/store/posix.h"

namespace bowshot::files {
namespace {

constexpr std::string_view kWildcards = "*?[";
constexpr std::string_view kAnyFolders = "**";

bool MatchesName(std::string_view pattern, std::string_view name, bool is_file) {
  // "*.csv" does mean "_2024.csv", but "*" does not mean "_SUCCESS".
  const bool data_file = is_file && !name.starts_with('.') && KindByName(name).format != nullptr;
  if (IsHidden(name) && !data_file && !pattern.starts_with(name.front())) return false;
  return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

// Lists no more than it must: one folder at a time, until "**" or the cost of requests asks for
// all that lies below.
arrow::Status Collect(const Place& folder, std::span<const std::string_view> patterns,
                      std::vector<Entry>& found) {
  const bool all = patterns[0] == kAnyFolders || (folder.store->remote() && patterns.size() > 1);
  ARROW_ASSIGN_OR_RAISE(auto entries, folder.store->List(folder.path, all));
  for (Entry& entry : entries) {
    if (all || patterns.size() == 1) {
      if (entry.kind == Entry::Kind::kFile) found.push_back(std::move(entry));
    } else if (entry.kind == Entry::Kind::kFolder &&
               MatchesName(patterns[0], BaseName(entry.path), /*is_file=*/false)) {
      ARROW_RETURN_NOT_OK(Collect({folder.store, entry.path}, patterns.subspan(1), found));
    }
  }
  return arrow::Status::OK();
}

// Returns where the first name with a wildcard begins. A folder that is there, such as
// "sales [2024]", stands for itself.
arrow::Result<size_t> StartOfPattern(const Place& pattern) {
  const std::string& path = pattern.path;
  for (size_t start = 0;;) {
    const size_t end = path.find('/', start);
    if (end == std::string::npos || end + 1 == path.size()) return start;
    const std::string name = path.substr(start, end - start);
    if (name.find_first_of("*?") != std::string::npos) return start;
    if (HasWildcard(name)) {
      ARROW_ASSIGN_OR_RAISE(const Entry entry, pattern.store->Stat(path.substr(0, end)));
      if (entry.kind != Entry::Kind::kFolder) return start;
    }
    start = end + 1;
  }
}

}  // namespace

bool HasWildcard(std::string_view path) {
  return path.find_first_of(kWildcards) != std::string_view::npos;
}

bool MatchesGlob(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> names = SplitPath(path);
  // Whether the patterns so far match the first i names.
  std::vector<bool> matched(names.size() + 1);
  matched[0] = true;
  for (const std::string_view part : SplitPath(pattern)) {
    const bool any = part == kAnyFolders;
    std::vector<bool> next(names.size() + 1);
    next[0] = any && matched[0];
    for (size_t i = 0; i < names.size(); ++i) {
      const bool reached = any ? next[i] : matched[i];
      next[i + 1] = (any && matched[i + 1]) ||
                    (reached && MatchesName(part, names[i], i + 1 == names.size()));
    }
    matched = std::move(next);
  }
  return matched.back();
}

arrow::Result<GlobMatches> ExpandGlob(const Place& pattern) {
  const std::string_view whole = pattern.path;
  ARROW_ASSIGN_OR_RAISE(const size_t start, StartOfPattern(pattern));
  GlobMatches matches{{pattern.store, std::string(Parent(whole.substr(0, start)))}};
  const std::string rest = std::string(whole.substr(start)) + (whole.ends_with('/') ? "**/*" : "");

  if (IsChanging(matches.base)) {
    ARROW_ASSIGN_OR_RAISE(matches.files, ListPublished(matches.base));
  } else {
    std::vector<Entry> found;
    ARROW_RETURN_NOT_OK(Collect(matches.base, SplitPath(rest), found));
    for (const Entry& entry : found) {
      matches.files.push_back({std::string(matches.base.Relative(entry)), entry});
    }
    std::ranges::sort(matches.files, {}, &PublishedFile::path);
  }
  std::erase_if(matches.files, [&](const auto& file) { return !MatchesGlob(rest, file.path); });
  return matches;
}

}  // namespace bowshot::files

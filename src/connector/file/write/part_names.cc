#include "connector/file/write/part_names.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <map>
#include <tuple>

#include "connector/file/store/posix.h"
#include "core/strings.h"
#include "format/parquet/parquet.h"

namespace bowshot::files {
namespace {

std::string Padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

std::string DatedPrefix() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const int64_t milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  const std::time_t seconds = milliseconds / 1000;
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "part-%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
  return text.data() + Padded(milliseconds % 1000, 3) + '-' + RandomHex(4) + '-';
}

struct Pattern {
  std::string prefix;
  size_t width;
  int64_t first;
};

Pattern PatternOf(PartNames style, const Format* format, size_t parts) {
  if (style == PartNames::kDated) {
    return {DatedPrefix(), std::max<size_t>(5, std::to_string(parts).size()), 0};
  }
  return format == &ParquetFormat() ? Pattern{"data_", 3, 1} : Pattern{"part.01.", 4, 1};
}

}  // namespace

bool IsPartName(std::string_view name) {
  return name.starts_with("part-") || name.starts_with("part.") || name.starts_with("data_");
}

std::vector<Change::Addition> NameParts(std::vector<Part> parts, FileKind kind, PartNames style,
                                        std::span<const PublishedFile> kept) {
  const Pattern pattern = PatternOf(style, kind.format, parts.size());
  std::map<std::string_view, int64_t> next;  // By partition.
  for (const PublishedFile& file : kept) {
    std::string_view name = BaseName(file.path);
    if (!name.starts_with(pattern.prefix)) continue;
    name.remove_prefix(pattern.prefix.size());
    const int64_t number =
        ParseInteger(name.substr(0, std::min<size_t>(name.find('.'), 18))).value_or(0);
    next[Parent(file.path)] = std::max(next[Parent(file.path)], number + 1);
  }

  std::ranges::sort(parts, {}, [](const Part& part) { return std::tie(part.series, part.number); });
  std::vector<Change::Addition> additions;
  for (const Part& part : parts) {
    const int64_t number = next.try_emplace(part.partition, pattern.first).first->second++;
    const std::string name = pattern.prefix + Padded(number, pattern.width) + kind.extension();
    additions.push_back({std::string(BaseName(part.file.path)), JoinPath(part.partition, name)});
  }
  return additions;
}

}  // namespace bowshot::files

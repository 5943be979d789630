#include "format/json/layout.h"

#include <algorithm>

#include "format/json/row_finder.h"
#include "format/text/text_reader.h"

namespace bowshot::json {
namespace {

using Rows = std::vector<std::string_view>;

constexpr size_t kRowsToJudgeBy = 200;

template <typename Find>
Rows FirstRows(const TextReader& head, Find find) {
  std::string_view text = head.view();
  Rows rows;
  while (rows.size() < kRowsToJudgeBy) {
    const Found found = find(text, head.at_end());
    if (found.row.empty()) break;
    rows.push_back(found.row);
    text.remove_prefix(found.used);
  }
  return rows;
}

bool IsObject(std::string_view row) { return row.front() == '{'; }
bool IsOneValue(std::string_view line) { return ValueLength(line, true) == line.size(); }

bool EndsInFirstObject(std::string_view text) {
  text = SkipSpace(text);
  return text.starts_with('{') && text.find('\n') == text.npos && !ValueLength(text, false);
}

// As in a log, where a row is followed by other text. Within one value, that cannot be.
bool IsRowAndProse(std::string_view line, std::string_view next) {
  return IsObject(line) && next.find_first_of(",]}{") != 0 && IsOneValue(line);
}

// Some lines of JSON Lines may be broken, and some lines of a longer value may be values.
bool AreRows(const Rows& lines) {
  if (lines.empty() || std::ranges::count(lines, "}") > 0) return false;
  if (std::ranges::adjacent_find(lines, IsRowAndProse) != lines.end()) return true;
  const auto whole = std::ranges::count_if(lines, IsOneValue);
  if (lines[0].front() == '[') {
    const std::string_view inside = SkipSpace(lines[0].substr(1));
    if (whole < 2 || inside.empty() || inside.front() == '{' || inside.front() == ']') return false;
  }
  const auto broken = std::ssize(lines) - whole;
  return whole > broken || (whole == broken && (IsOneValue(lines[0]) || lines.size() == 2));
}

// Takes the seam between the first two rows if it begins many rows, and is inside none.
std::optional<Seam> FindSeam(const Rows& rows, bool in_array) {
  if (rows.size() < 2 || !IsObject(rows[0]) || !IsObject(rows[1])) return std::nullopt;
  const char* const begin = &rows[0].back();
  const size_t colon = rows[1].find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  Seam seam{{begin, &rows[1][colon + 1]}, static_cast<size_t>(rows[1].data() - begin), in_array};

  size_t begun = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].find(seam.pattern) != std::string_view::npos) return std::nullopt;
    begun += std::string_view(&rows[i - 1].back(), &rows[i].back()).starts_with(seam.pattern);
  }
  return begun * 4 >= rows.size() ? std::optional(std::move(seam)) : std::nullopt;
}

}  // namespace

std::optional<size_t> Seam::FindRow(std::string_view text) const {
  const size_t at = text.find(pattern);
  return at == text.npos ? std::nullopt : std::optional(at + row_start);
}

arrow::Status DetectLayout(TextReader& head, Layout& layout) {
  do {
    ARROW_RETURN_NOT_OK(head.Fill());
  } while (layout.path.empty() && !head.at_end() && EndsInFirstObject(head.view()));
  if (const size_t nul = head.view().substr(0, 2).find('\0'); nul != std::string_view::npos) {
    ARROW_ASSIGN_OR_RAISE(const std::string place, head.Place(&head.view()[nul]));
    return arrow::Status::Invalid(place, ": ", TextReader::kNotUtf8);
  }

  Rows rows = FirstRows(head, FindLine);
  layout.lines = layout.path.empty() && AreRows(rows);
  if (!layout.lines) {
    StreamFinder finder(layout.path);
    bool always_in_array = true;
    rows = FirstRows(head, [&](std::string_view text, bool at_end) {
      Found found = finder.Find(text, at_end);
      always_in_array &= found.row.empty() || finder.in_array();
      return found;
    });
    layout.seam = FindSeam(rows, always_in_array);
  }
  if (!layout.parser.wrapper && !rows.empty() && std::ranges::none_of(rows, IsObject)) {
    layout.parser.wrapper = "value";
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::json

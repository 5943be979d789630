#include "format/csv/top_rows.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/strings.h"
#include "core/text/guess.h"
#include "core/text/parse.h"
#include "format/csv/spelling.h"

namespace bowshot::csv {
namespace {

constexpr size_t kMostRows = 100;

// Whether all texts are numbers, dates or the like, in one spelling.
bool AreTyped(std::span<const std::string> texts) {
  TextBuffer scratch;
  const auto fit = [&](int spelling) {
    TypeGuess guess;
    for (const std::string& text : texts) {
      scratch.clear();
      const auto plain = Respell(text, Spelling{spelling}, /*named=*/false, scratch);
      if (!plain) return false;
      guess.Observe(plain->text);
      if (guess.is_text()) return false;
    }
    return true;
  };
  return !texts.empty() && std::ranges::any_of(std::views::iota(0, kSpellings), fit);
}

// Columns are often named by years, or numbered from 0.
bool AreCounted(std::span<const std::string> names) {
  std::vector<int64_t> numbers;
  for (const std::string& name : names) numbers.push_back(ParseInteger(name).value_or(-1));
  const auto is_year = [](int64_t number) { return number >= 1800 && number <= 2200; };
  const bool years = std::ranges::all_of(numbers, is_year) &&
                     (std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() ||
                      std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end());
  return numbers.size() > 1 &&
         (years || std::ranges::equal(numbers, std::views::iota(int64_t{0}, std::ssize(numbers))));
}

}  // namespace

TopRows::TopRows(std::string_view text, bool at_end, Dialect dialect, bool titles)
    : index_(dialect) {
  index_.Scan(text, at_end);
  bool gap = false;
  for (uint32_t i = 0; i < index_.rows().size() && rows_.size() < kMostRows; ++i) {
    Row row{.fields = index_.rows()[i],
            .malformed = std::ranges::binary_search(index_.malformed(), i),
            .after_gap = gap};
    for (size_t column = 0; column < row.fields.width; ++column) {
      const std::string_view field = Written(row, column);
      if (field.empty() || (field.size() == 2 && IsQuoted(row, column))) continue;
      ++row.filled;
      row.filled_width = column + 1;
    }
    gap = row.filled == 0;
    if (row.fields.width > 1 || !Written(row, 0).empty()) rows_.push_back(row);
  }
  if (titles) header_ = FindHeader();
}

std::string_view TopRows::Written(const Row& row, size_t column) const {
  return column < row.fields.width ? Trim(index_.Field(row.fields, column)) : "";
}

bool TopRows::IsQuoted(const Row& row, size_t column) const {
  const std::string_view field = Written(row, column);
  return !field.empty() && index_.dialect().IsQuote(field.front());
}

std::string TopRows::Value(const Row& row, size_t column) const {
  if (!IsQuoted(row, column) && index_.drops() == nullptr) return std::string(Written(row, column));
  const std::string_view value = fields_.Read(index_, {&row.fields, 1}, column).front();
  return std::string(IsQuoted(row, column) ? value : Trim(value));
}

size_t TopRows::UsualWidth() const {
  std::map<size_t, size_t> counts;
  size_t usual = 0;
  for (const Row& row : rows_) {
    // On a tie the wider wins, as titles are narrow.
    const size_t width = row.fields.width;
    if (std::pair(++counts[width], width) > std::pair(counts[usual], usual)) usual = width;
  }
  return usual;
}

size_t TopRows::Width() const {
  if (table().empty()) return 0;
  const size_t width = table().front().fields.width;
  const auto ends_in_delimiter = [width](const Row& row) {
    return row.fields.width == width + 1 && row.filled_width <= width;
  };
  return width + (table().size() > 1 && std::ranges::all_of(table().subspan(1), ends_in_delimiter));
}

size_t TopRows::Agreement() const {
  if (table().empty() || table().front().fields.width == 1) return 0;
  return std::ranges::count_if(table(), [this, width = Width()](const Row& row) {
    return !row.malformed && (row.fields.width == width || &row == &table().front());
  });
}

// Whether a column has values from `first_row` on, all of one type together with `with`.
bool TopRows::HasTypedValues(size_t first_row, size_t column, std::string_view with) const {
  std::vector<std::string> values;
  for (const Row& row : rows_ | std::views::drop(first_row)) {
    if (std::string value = Value(row, column); !value.empty()) values.push_back(std::move(value));
  }
  if (!values.empty() && !with.empty()) values.emplace_back(with);
  return AreTyped(values);
}

// Rows are passed over only if they are sparse, and a gap or the types below single out the next.
size_t TopRows::FindHeader() const {
  const size_t usual = UsualWidth();
  size_t reach = 0;
  for (const Row& row : rows_) {
    if (row.fields.width == usual) reach = std::max(reach, row.filled_width);
  }
  const auto header = std::ranges::find_if(rows_, [&](const Row& row) {
    const bool comment = row.fields.width != usual && Written(row, 0).starts_with('#');
    // The first name may be missing, as above the index of a data frame.
    const size_t named = row.filled + (row.filled > 0 && Value(row, 0).empty());
    return !comment && (named >= reach || row.filled > std::max<size_t>(2, reach / 2));
  });
  if (header == rows_.begin() || header == rows_.end() || header->filled < reach - 1) return 0;

  const size_t number = header - rows_.begin();
  const auto columns = std::views::iota(size_t{0}, size_t{header->fields.width});
  const auto is_typed = [&](size_t column) { return AreTyped({{Value(*header, column)}}); };
  const auto is_over_typed = [&](size_t column) { return HasTypedValues(number + 1, column); };
  const bool set_apart = header->after_gap || Written(*std::prev(header), 0).starts_with("# ");
  // Under a full row, a gap is only an empty row in the table.
  const bool narrower = std::ranges::all_of(rows_.begin(), header, [&](const Row& row) {
    return row.fields.width != header->fields.width || row.filled <= 1;
  });
  if (set_apart && narrower && rows_.front().fields.width != header->fields.width) return number;
  const bool singled_out = (set_apart && narrower) || std::ranges::any_of(columns, is_over_typed);
  return singled_out && std::ranges::none_of(columns, is_typed) ? number : 0;
}

bool TopRows::HeaderLooksLikeValues() const {
  if (table().empty()) return false;
  const Row& header = table().front();
  const auto columns = std::views::iota(size_t{0}, size_t{header.fields.width});
  const auto is_typed = [&](size_t column) { return AreTyped({{Value(header, column)}}); };
  if (std::ranges::none_of(columns, is_typed)) return false;
  std::vector<std::string> alike;
  for (const size_t column : columns) {
    std::string name = Value(header, column);
    if (name.empty()) continue;
    if (table().size() > 1 && !HasTypedValues(header_ + 1, column)) continue;
    // Quotes around a name, where values have none, mark it as one.
    const bool marked =
        IsQuoted(header, column) && (table().size() == 1 || !IsQuoted(table()[1], column));
    const bool fits =
        table().size() > 1 ? HasTypedValues(header_ + 1, column, name) : is_typed(column);
    if (marked || (!fits && table().size() > 1)) return false;
    if (fits) alike.push_back(std::move(name));
  }
  return !alike.empty() && !AreCounted(alike);
}

}  // namespace bowshot::csv

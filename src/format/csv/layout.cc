#include "format/csv/layout.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/context.h"
#include "core/strings.h"
#include "core/text/accents.h"
#include "core/text/parse.h"
#include "core/text/validate.h"
#include "format/csv/row_reader.h"
#include "format/csv/top_rows.h"

namespace bowshot::csv {
namespace {

// Passes over the line break at the front of the text, if there is one.
size_t BreakSize(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\r') || text.starts_with('\n');
}

// Returns the next line without its break, in a view that goes on with the break.
arrow::Result<std::string_view> PeekLine(TextReader& reader) {
  while (true) {
    const std::string_view text = reader.view();
    const size_t end =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    if (end + 1 < text.size() || reader.at_end()) return text.substr(0, end);
    ARROW_RETURN_NOT_OK(reader.Fill());
  }
}

// Skips the next line if `skips` says so, and returns whether it did.
template <typename Predicate>
arrow::Result<bool> SkipLineIf(TextReader& reader, Predicate skips) {
  ARROW_ASSIGN_OR_RAISE(const std::string_view line, PeekLine(reader));
  if (reader.view().empty() || !skips(line)) return false;
  reader.Consume(line.size() + BreakSize(reader.view().substr(line.size())));
  return true;
}

template <typename Predicate>
arrow::Status SkipLinesWhile(TextReader& reader, Predicate skips) {
  for (bool skipped = true; skipped;) {
    ARROW_ASSIGN_OR_RAISE(skipped, SkipLineIf(reader, skips));
  }
  return arrow::Status::OK();
}

std::string NumberedName(size_t number) {
  const std::string digits = std::to_string(number);
  return "col_" + std::string(3 - std::min<size_t>(digits.size(), 3), '0') + digits;
}

// Returns the name in lower case without accents, with "_" for each run of other characters and
// before a first digit.
std::string CleanName(std::string_view name) {
  std::string clean;
  bool in_run = false;
  for (const char c : Lower(text::WithoutAccents(name))) {
    const bool kept = (c >= 'a' && c <= 'z') || text::IsDigit(c) || c == '_';
    if (clean.empty() && text::IsDigit(c)) clean += '_';
    if (kept || !in_run) clean += kept ? c : '_';
    in_run = !kept;
  }
  return clean;
}

// Makes empty and repeated names distinct. The first to have a name keeps it; the next get
// `link` and a number from `first_number` on.
void MakeDistinct(std::vector<std::string>& names, const std::string& link, int first_number) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> next_numbers;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool made_up = names[i].empty();
    const std::string base = made_up ? NumberedName(i + 1) : names[i];
    names[i] = base;
    if (made_up ? taken.insert(base).second : next_numbers.emplace(base, first_number).second)
      continue;
    int own_number = first_number;
    int& number = made_up ? own_number : next_numbers[base];
    do {
      names[i] = base + link + std::to_string(number++);
    } while (!taken.insert(names[i]).second);
  }
}

class LayoutFinder {
 public:
  LayoutFinder(const TextFile& file, const ReadOptions& options, TextReader& reader)
      : file_(file), options_(options), reader_(reader), delimiter_(options.delimiter) {}

  arrow::Result<Layout> Find() {
    ARROW_RETURN_NOT_OK(SkipToTable());
    ARROW_RETURN_NOT_OK(FillView());
    const TopRows top = ChooseDialect();
    if (top.index().rows().empty()) ARROW_RETURN_NOT_OK(Stuck(top.index().obstacle(), reader_));
    Layout layout{.dialect = top.index().dialect()};
    ARROW_RETURN_NOT_OK(options_.header == false ? NumberColumns(top, layout)
                                                 : ReadHeader(top, layout));
    if (options_.pad_rows) layout.least_width = 1;
    if (options_.clean_header) {
      std::ranges::transform(layout.names, layout.names.begin(), CleanName);
      MakeDistinct(layout.names, "", 1);
    } else {
      MakeDistinct(layout.names, "_", 2);
    }
    layout.begin = reader_.offset();
    layout.skip_empty_rows = options_.skip_empty_rows.value_or(IsPaddedSheet(top, layout));
    return layout;
  }

 private:
  // Spreadsheets pad their files with rows of bare delimiters. In a database's they are rows of
  // NULLs, so only what no export has counts as a sign. CRLF and a byte-order mark do not.
  bool IsPaddedSheet(const TopRows& top, const Layout& layout) const {
    const size_t width = layout.names.size();
    const bool padded_title = top.has_title() && top.index().rows().front().width == width;
    // One unnamed column is only a delimiter that ends each row.
    return told_delimiter_ || padded_title || width > layout.named + 1;
  }

  arrow::Status SkipToTable() {
    int64_t left = options_.skip_lines.value_or(0);
    ARROW_RETURN_NOT_OK(SkipLinesWhile(reader_, [&](std::string_view) { return left-- > 0; }));
    // Without a header, a blank line may be a NULL.
    if (options_.header == false && options_.skip_lines) return arrow::Status::OK();
    const auto tells_delimiter = [&](std::string_view line) {
      told_delimiter_ = line.size() == 5 && line.starts_with("sep=") && line.back() != Quote();
      if (told_delimiter_ && !delimiter_) delimiter_ = line.back();
      return told_delimiter_;
    };
    ARROW_RETURN_NOT_OK(SkipLineIf(reader_, tells_delimiter));
    if (options_.header == false) return arrow::Status::OK();
    return SkipLinesWhile(reader_, [](std::string_view line) { return Trim(line).empty(); });
  }

  // Gets a few rows into the view, or one if they are very long.
  arrow::Status FillView() {
    const size_t ample = std::min<size_t>(file_.max_row_bytes(), 4 << 20);
    RowIndex index(With(delimiter_.value_or(options_.usual_delimiter), Quote()));
    while (!reader_.at_end()) {
      const std::string_view text = reader_.view();
      index.Scan(text, /*at_end=*/false);
      if (index.obstacle() != RowIndex::Obstacle::kNone) break;
      const bool enough = text.size() >= ample || index.text().size() >= 16'000;
      if (enough && !index.rows().empty()) break;
      ARROW_RETURN_NOT_OK(reader_.Fill());
    }
    return arrow::Status::OK();
  }

  char Quote() const { return options_.quote.value_or('"'); }
  Dialect With(char delimiter, char quote) const { return {delimiter, quote, options_.escape}; }

  TopRows See(Dialect dialect) const {
    const bool titles = options_.header != false && !options_.skip_lines;
    return {reader_.view(), reader_.at_end(), dialect, titles};
  }

  // As in "a, b, c".
  static bool HasSpaceAfterDelimiters(const TopRows& top) {
    if (top.table().empty() || top.index().dialect().delimiter == ' ') return false;
    const RowIndex::Row header = top.table().front().fields;
    const auto is_spaced = [&](size_t column) {
      return top.index().Field(header, column).starts_with(' ');
    };
    const size_t width = top.table().front().filled_width;
    return width > 1 && std::ranges::all_of(std::views::iota(size_t{1}, width), is_spaced);
  }

  TopRows BestWith(char delimiter) const {
    TopRows top = See(With(delimiter, Quote()));
    if (options_.header != false && HasSpaceAfterDelimiters(top)) {
      Dialect spaced = top.index().dialect();
      spaced.skip_spaces = true;
      top = See(spaced);
    }
    // Many writers of tabs know no quotes, and pass on a text that begins with one.
    if (delimiter != '\t' || options_.quote || !top.index().has_quotes()) return top;
    TopRows unquoted = See(With(delimiter, 0));
    const bool faultless = unquoted.Agreement() == unquoted.table().size();
    const bool open = reader_.at_end() &&
                      top.index().text().size() < unquoted.index().text().size() &&
                      unquoted.index().text().size() == reader_.view().size();
    return faultless && (open || !top.index().malformed().empty()) ? std::move(unquoted)
                                                                   : std::move(top);
  }

  // The usual delimiter, unless more rows agree under another.
  TopRows ChooseDialect() const {
    TopRows best = BestWith(delimiter_.value_or(options_.usual_delimiter));
    if (delimiter_ ||
        (best.Agreement() == best.table().size() && best.Agreement() > 0 && !best.has_title())) {
      return best;
    }
    for (const char delimiter : kUsualDelimiters) {
      if (delimiter == options_.usual_delimiter || delimiter == Quote() ||
          delimiter == options_.escape)
        continue;
      TopRows other = BestWith(delimiter);
      if (other.Agreement() > best.Agreement()) best = std::move(other);
    }
    return best;
  }

  arrow::Status NumberColumns(const TopRows& top, Layout& layout) {
    const size_t width =
        options_.pad_rows ? std::max(top.UsualWidth(), top.Width()) : top.UsualWidth();
    layout.names.resize(std::max<size_t>(width, !reader_.view().empty()));
    layout.named = layout.least_width = layout.names.size();
    if (!top.table().empty()) NoteQuoting(top, layout);
    return arrow::Status::OK();
  }

  arrow::Status ReadHeader(const TopRows& top, Layout& layout) {
    if (top.table().empty()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(CheckHeader(top));
    const TopRows::Row& header = top.table().front();
    for (size_t column = 0; column < top.Width(); ++column)
      layout.names.push_back(top.Value(header, column));
    layout.named = layout.least_width = std::max<size_t>(header.filled_width, 1);
    NoteQuoting(top, layout);
    if (top.has_title()) {
      file_.context().Notice(
          "the lines above the header are skipped. To say how many, use --skip-lines");
    }
    const std::string_view after(top.index().Text(header.fields).end(), reader_.view().end());
    reader_.Consume(reader_.view().size() - after.size() + BreakSize(after));
    return arrow::Status::OK();
  }

  static void NoteQuoting(const TopRows& top, Layout& layout) {
    const TopRows::Row& row = top.table().front();
    const auto columns = std::views::iota(size_t{0}, size_t{row.fields.width});
    layout.quotes_everything =
        std::ranges::all_of(columns, [&](size_t column) { return top.IsQuoted(row, column); }) &&
        std::ranges::any_of(
            columns, [&](size_t column) { return !NameNeedsQuotes(top.Value(row, column)); });
  }

  arrow::Status CheckHeader(const TopRows& top) {
    const std::string_view text = top.index().Text(top.table().front().fields);
    std::string_view fault;
    if (text::FindInvalidUtf8(text) || text.find('\0') != std::string_view::npos) {
      fault = TextReader::kNotUtf8;
    } else if (top.table().front().malformed) {
      fault = kTextAfterQuote;
    } else if (!options_.header && top.HeaderLooksLikeValues()) {
      fault =
          "the first row looks like values, not like names. Say which with --no-header or --header";
    } else {
      return arrow::Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const std::string place, reader_.Place(text));
    return arrow::Status::Invalid(place, ": ", fault);
  }

  const TextFile& file_;
  const ReadOptions& options_;
  TextReader& reader_;
  std::optional<char> delimiter_;
  bool told_delimiter_ = false;  // By Excel's line "sep=;".
};

}  // namespace

arrow::Result<Layout> ReadLayout(const TextFile& file, const ReadOptions& options,
                                 TextReader& reader) {
  return LayoutFinder(file, options, reader).Find();
}

}  // namespace bowshot::csv

#include "format/csv/csv_options.h"

#include <cctype>
#include <ranges>

#include "core/error.h"

namespace bowshot::csv {
namespace {

using enum Option::Kind;

constexpr Option kDelimiter{"delimiter", kText, "Character between fields, or tab (found out)"};
constexpr Option kQuote{"quote", kText, "Character around fields, or none (\")"};
constexpr Option kEscape{"escape", kText, "Character before a quote in a field, such as \\"};
constexpr Option kHeader{"header", kFlag, "The first row has names, even if they look like values"};
constexpr Option kNoHeader{"no-header", kFlag, "The first row has values"};
constexpr Option kCleanHeader{"clean-header", kFlag,
                              "Turn a name such as First Name into first_name"};
constexpr Option kSkipLines{"skip-lines", kInteger, "Lines above the table (found out)"};
constexpr Option kEmptyRows{"empty-rows", kChoice,
                            "Rows of bare delimiters (skip in a spreadsheet's file, or else keep)",
                            "keep|skip"};
constexpr Option kPadRows{"pad-rows", kFlag, "Fill up rows that end early with NULLs"};
constexpr Option kNull{"null", kText, "Texts that stand for NULL, such as NA,n/a (an empty field)"};
constexpr Option kDecimalMark{"decimal-mark", kChoice, "As in 1,234.5 or 1.234,5 (found out)",
                              "point|comma"};
constexpr Option kDateOrder{"date-order", kChoice, "As in 31/01/2024 or 01/31/2024 (found out)",
                            "dmy|mdy"};
constexpr Option kReadOptions[] = {kDelimiter, kQuote,       kEscape,      kHeader,
                                   kNoHeader,  kCleanHeader, kSkipLines,   kEmptyRows,
                                   kPadRows,   kNull,        kDecimalMark, kDateOrder};

constexpr Option kOutDelimiter{"out-delimiter", kText, "Character between fields, or tab"};
constexpr Option kOutNoHeader{"out-no-header", kFlag, "Leave out the row of names"};
constexpr Option kOutNull{"out-null", kText, "Text for NULL (an empty field)"};
constexpr Option kSpreadsheet{"spreadsheet", kFlag,
                              "Write for Excel and its like: no text is taken for a formula"};
constexpr Option kWriteOptions[] = {kOutDelimiter, kOutNoHeader, kOutNull, kSpreadsheet};

arrow::Result<std::optional<char>> Character(const Options& options, const Option& option) {
  const std::optional<std::string> text = options.Text(option);
  if (!text) return std::nullopt;
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "none" && option.name == kQuote.name) return '\0';
  const auto c = static_cast<unsigned char>(text->size() == 1 ? text->front() : 0);
  if (c == 0 || c > 127 || c == '\n' || c == '\r' || std::isalnum(c) != 0) {
    return UsageError("--" + std::string(option.name) +
                      " takes one ASCII character other than a letter, a digit or a line break");
  }
  return static_cast<char>(c);
}

template <typename Value>
std::optional<Value> Choice(const Options& options, const Option& option, Value first,
                            Value second) {
  const std::optional<std::string> text = options.Text(option);
  if (!text) return std::nullopt;
  return option.choices.starts_with(*text) ? first : second;
}

}  // namespace

OptionGroup WriteOptions::Group() { return {"Writing CSV and TSV", kWriteOptions}; }
OptionGroup ReadOptions::Group() { return {"Reading CSV and TSV", kReadOptions}; }

arrow::Result<WriteOptions> WriteOptions::Of(const Options& options, char usual_delimiter) {
  ARROW_ASSIGN_OR_RAISE(const auto delimiter, Character(options, kOutDelimiter));
  WriteOptions write{.delimiter = delimiter.value_or(usual_delimiter),
                     .header = !options.Flag(kOutNoHeader),
                     .null = options.Text(kOutNull).value_or(""),
                     .spreadsheet = options.Flag(kSpreadsheet)};
  if (write.delimiter == '"') return UsageError("--out-delimiter cannot be the quote");
  if (write.null.find_first_of({write.delimiter, '"', '\n', '\r'}) != std::string::npos) {
    return UsageError("--out-null cannot hold the delimiter, a quote or a line break");
  }
  return write;
}

arrow::Result<ReadOptions> ReadOptions::Of(const Options& options, char usual_delimiter) {
  ReadOptions read{
      .usual_delimiter = usual_delimiter,
      .clean_header = options.Flag(kCleanHeader),
      .skip_lines = options.Number(kSkipLines),
      .skip_empty_rows = Choice(options, kEmptyRows, false, true),
      .pad_rows = options.Flag(kPadRows),
      .numbers = Choice(options, kDecimalMark, Spelling::kPoint, Spelling::kComma),
      .dates = Choice(options, kDateOrder, Spelling::kDayFirst, Spelling::kMonthFirst)};
  ARROW_ASSIGN_OR_RAISE(read.delimiter, Character(options, kDelimiter));
  ARROW_ASSIGN_OR_RAISE(read.quote, Character(options, kQuote));
  ARROW_ASSIGN_OR_RAISE(const auto escape, Character(options, kEscape));
  const char quote = read.quote.value_or('"');
  if (escape != quote) read.escape = escape.value_or(0);  // Quotes can be doubled in any case.
  const char delimiter = read.delimiter.value_or(usual_delimiter);
  if (delimiter == quote || delimiter == read.escape) {
    return UsageError("--delimiter must differ from --quote and --escape");
  }

  if (options.Flag(kHeader)) read.header = true;
  if (options.Flag(kNoHeader)) {
    if (read.header) return UsageError("--header and --no-header contradict each other");
    read.header = false;
  }
  if (const auto nulls = options.Text(kNull)) {
    for (const auto null : std::views::split(*nulls, ',')) {
      read.nulls.emplace_back(null.begin(), null.end());
    }
  }
  return read;
}

ReadOptions ReadOptions::Matching(const WriteOptions& written) {
  ReadOptions read{.usual_delimiter = written.delimiter,
                   .delimiter = written.delimiter,
                   .quote = '"',
                   .header = written.header,
                   .skip_lines = 0,
                   .skip_empty_rows = false};
  if (!written.null.empty()) read.nulls = {written.null};
  return read;
}

}  // namespace bowshot::csv

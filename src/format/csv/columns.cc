#include "format/csv/columns.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/error.h"
#include "core/types.h"

namespace bowshot::csv {
namespace {

using enum Spelling;

// Returns which of the fields the names refer to.
std::vector<bool> Named(const arrow::FieldVector& fields, const std::vector<std::string>& names) {
  std::vector<bool> named(fields.size());
  for (const std::string& name : names) {
    if (const auto index = FindColumn(fields, name)) named[*index] = true;
  }
  return named;
}

bool IsNumber(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
}

bool IsDate(const arrow::DataType& type) {
  return type.id() == arrow::Type::DATE32 || type.id() == arrow::Type::TIMESTAMP;
}

std::string About(const Column& column, std::string_view value, std::string_view reason,
                  std::string_view remedy) {
  return Refusal(column.name, value, reason, remedy).message();
}

// Chooses spellings, knowing which ones the file's columns have proved.
class Judge {
 public:
  Judge(std::span<const ColumnGuess> guesses, const Layout& layout, const ReadOptions& options)
      : options_(options), delimiter_(layout.dialect.delimiter) {
    for (const ColumnGuess& guess : guesses) {
      Weigh(guess, kPoint, kComma, Respelled::kDecimalMark);
      if (MayHaveDecimalComma(guess)) Weigh(guess, kComma, kPoint, Respelled::kDecimalMark);
      Weigh(guess, kDayFirst, kMonthFirst, Respelled::kOrder);
      Weigh(guess, kMonthFirst, kDayFirst, Respelled::kOrder);
    }
  }

  void Decide(const ColumnGuess& guess, Column& column) {
    const std::optional<Spelling> spelling = Choose(guess, column);
    column.spelling = spelling.value_or(kPlain);
    column.type = column.declared ? column.declared
                  : spelling      ? guess[*spelling].guess.type()
                                  : arrow::utf8();
    const bool named = spelling == options_.numbers || spelling == options_.dates;
    if (column.verbatim && !named && !column.hidden()) column.type = arrow::utf8();
    if (column.type->id() == arrow::Type::STRING) column.spelling = kPlain;
    if (!spelling && !column.declared && !column.verbatim) ExplainText(guess, column);
  }

  Verdict verdict() && { return std::move(verdict_); }

 private:
  void Weigh(const ColumnGuess& guess, Spelling spelling, Spelling rival, Respelled::Clue clue) {
    if (guess[spelling].fits() && guess[spelling].has(clue) && !guess[rival].fits()) {
      proved_.insert(spelling);
    }
  }

  std::optional<Spelling> Proved(Spelling one, Spelling other) const {
    if (proved_.contains(one) == proved_.contains(other)) return std::nullopt;
    return proved_.contains(one) ? one : other;
  }

  // Where commas part the fields, "1,2" is more likely a list.
  bool MayHaveDecimalComma(const ColumnGuess& guess) const {
    return delimiter_ != ',' || guess[kComma].has(Respelled::kGroups);
  }

  std::optional<Spelling> Ambiguous(const ColumnGuess& guess, const Column& column,
                                    std::string_view reason, std::string_view remedy) {
    if (!verdict_.ambiguity && !column.verbatim) {
      const auto& [value, offset] = *guess.disputed();
      verdict_.ambiguity = {offset, About(column, value, reason, remedy)};
    }
    return std::nullopt;
  }

  // Returns nothing for text.
  std::optional<Spelling> Choose(const ColumnGuess& guess, const Column& column) {
    if (guess[kPlain].guess.empty()) return Unseen(column);
    const auto fits = [&](Spelling spelling) {
      return guess[spelling].fits() && !guess[spelling].guess.empty();
    };
    const bool numbers =
        (fits(kPoint) || fits(kComma)) && (!column.declared || IsNumber(*column.declared));
    if (options_.numbers && column.declared && IsNumber(*column.declared)) return options_.numbers;
    if (options_.dates && column.declared && IsDate(*column.declared)) return options_.dates;
    if (numbers) return ChooseForNumbers(guess, column);
    // With decimal commas, 1.5 is no number.
    if (options_.numbers == kComma && IsNumber(*guess[kPadded].guess.type())) return std::nullopt;
    if (fits(kPlain)) return kPlain;
    if (fits(kPadded)) return kPadded;
    if (column.declared && !IsDate(*column.declared)) return std::nullopt;
    if (!fits(kDayFirst)) return fits(kMonthFirst) ? std::optional(kMonthFirst) : std::nullopt;
    if (!fits(kMonthFirst)) return kDayFirst;
    // Later dates may depend on the order. They do not fit this spelling, and so are looked at.
    if (!guess[kDayFirst].has(Respelled::kOrder)) return kUnordered;
    if (const auto proved = Proved(kDayFirst, kMonthFirst)) return proved;
    return Ambiguous(guess, column, "may have its day or its month first",
                     "Say which with --date-order dmy or --date-order mdy");
  }

  std::optional<Spelling> Unseen(const Column& column) const {
    if (column.declared && IsNumber(*column.declared)) return options_.numbers;
    return column.declared && IsDate(*column.declared) ? options_.dates : kPlain;
  }

  std::optional<Spelling> ChooseForNumbers(const ColumnGuess& guess, const Column& column) {
    const ColumnGuess::Reading& point = guess[kPoint];
    const ColumnGuess::Reading& comma = guess[kComma];
    if (options_.numbers == kComma) return kComma;
    const Spelling simplest = guess[kPlain].fits()    ? kPlain
                              : guess[kPadded].fits() ? kPadded
                                                      : kPoint;
    if (options_.numbers || (point.fits() && !point.has(Respelled::kGroups) && !comma.fits()))
      return simplest;
    if (!point.fits()) {
      const bool shown = comma.has(Respelled::kDecimalMark) && MayHaveDecimalComma(guess);
      const bool addresses = !comma.has(Respelled::kAmount) && !comma.has(Respelled::kDecimalMark);
      const bool like_others = Proved(kPoint, kComma) == kComma && (column.declared || !addresses);
      return shown || like_others ? std::optional(kComma) : std::nullopt;
    }
    // Groups without decimals may be lists or telephone numbers.
    const bool bare_groups = point.has(Respelled::kGroups) && !point.has(Respelled::kDecimalMark);
    const bool differ =
        comma.fits() && (point.has(Respelled::kDecimalMark) || comma.has(Respelled::kDecimalMark));
    const std::optional<Spelling> proved = Proved(kPoint, kComma);
    if (differ && proved == kComma) return kComma;
    // 1,234, or among semicolons 1.234 beside 999.
    const bool doubtful =
        bare_groups ? delimiter_ != ',' : delimiter_ == ';' && comma.has(Respelled::kBareWhole);
    if (differ && doubtful && !proved) {
      return Ambiguous(guess, column, "may have decimals or thousands",
                       "Say which with --decimal-mark point or --decimal-mark comma");
    }
    return bare_groups ? std::nullopt : std::optional(simplest);
  }

  void ExplainText(const ColumnGuess& guess, const Column& column) {
    if ((guess[kPoint].fits() || guess[kComma].fits()) && guess.disputed()) {
      verdict_.notices.push_back("column \"" + column.name +
                                 "\" is read as text. If it holds numbers, "
                                 "say how they are written with --decimal-mark");
    } else if (const auto outlier = guess.Outlier()) {
      verdict_.notices.push_back(About(column, *outlier,
                                       "is unlike most others, so the column is read as text",
                                       "If it stands for NULL, name it with --null"));
    }
  }

  const ReadOptions& options_;
  const char delimiter_;
  std::set<Spelling> proved_;
  Verdict verdict_;
};

}  // namespace

bool Column::may_miss() const { return !declared && type->id() != arrow::Type::STRING; }

bool Column::hidden() const { return unnamed && type->id() == arrow::Type::NA; }

std::vector<Column> SelectColumns(const Layout& layout, const ReadOptions& options,
                                  const ReadRequest& request) {
  arrow::FieldVector fields;
  for (const std::string& name : layout.names) fields.push_back(arrow::field(name, arrow::null()));
  const std::vector<bool> selected = Named(fields, request.columns);
  const std::vector<bool> compared =
      Named(fields, request.verbatim_except.value_or(std::vector<std::string>()));

  std::vector<Column> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!request.columns.empty() && !selected[i]) continue;
    Column column{.position = i,
                  .name = layout.names[i],
                  .declared = request.TypeInsteadOfGuess(layout.names[i]),
                  .unnamed = i >= layout.named};
    if (column.declared) {
      // The engine casts text to nested types.
      column.declared = PlainType(column.declared);
      if (arrow::is_nested(column.declared->id())) column.declared = arrow::utf8();
      column.observed =
          !request.written && (IsNumber(*column.declared) || IsDate(*column.declared));
    } else if (request.verbatim_except && !compared[i]) {
      column.verbatim = true;
      column.observed = options.numbers || options.dates || column.unnamed;
    }
    column.type = column.declared ? column.declared : arrow::utf8();
    columns.push_back(std::move(column));
  }
  return columns;
}

NullRule NullsUnlessText(const Column& column, const Layout& layout, const ReadOptions& options) {
  return {.texts = options.nulls,
          .empty_too = true,
          .quoted_too = column.declared || layout.quotes_everything};
}

Verdict DecideTypes(std::span<const ColumnGuess> guesses, const Layout& layout,
                    const ReadOptions& options, std::span<Column> columns) {
  Judge judge(guesses, layout, options);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].observed) judge.Decide(guesses[i], columns[i]);
  }
  return std::move(judge).verdict();
}

}  // namespace bowshot::csv

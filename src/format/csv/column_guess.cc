#include "format/csv/column_guess.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/text/parse.h"

namespace bowshot::csv {
namespace {

using enum Spelling;
using Reading = ColumnGuess::Reading;

void Add(const Reading& more, Reading& sum) {
  sum.guess.Merge(more.guess);
  sum.clues |= more.clues;
}

Reading Unfit() {
  Reading reading;
  reading.guess.ObserveText();
  return reading;
}

Reading ReadAlone(std::string_view value, Spelling spelling, bool named, TextBuffer& scratch) {
  scratch.clear();
  const std::optional<Respelled> plain = Respell(value, spelling, named, scratch);
  if (!plain) return Unfit();
  Reading reading{.clues = plain->clues};
  if (plain->text.data() != nullptr) reading.guess.Observe(plain->text);
  return reading;
}

}  // namespace

ColumnGuess::ColumnGuess(const ReadOptions& options, bool lenient)
    : dates_named_(options.dates.has_value()), lenient_(lenient) {
  if (options.numbers) At(options.numbers == kPoint ? kComma : kPoint) = Unfit();
  if (options.dates) At(options.dates == kDayFirst ? kMonthFirst : kDayFirst) = Unfit();
}

void ColumnGuess::Observe(std::span<const std::string_view> values,
                          const std::function<int64_t(size_t)>& offset_of) {
  TextBuffer scratch;
  size_t done = 0;
  const auto one_by_one = [&](const auto& while_true) {
    for (; done < values.size() && !settled() && while_true(); ++done) {
      const std::string_view value = values[done];
      if (value.data() != nullptr && ObserveOne(value, scratch) && !disputed_) {
        disputed_ = Example{std::string(value), offset_of(done)};
      }
    }
  };
  if (ObservePlain(values)) return;
  // Most decimals rule out at once that their point parts thousands. Then the rest may be plain.
  one_by_one([&] { return At(kComma).fits(); });
  if (done == 0 || !ObservePlain(values.subspan(done))) one_by_one([] { return true; });
}

// The usual case, at speed: all values are plain, and mean the same in each spelling that they
// fit. Otherwise returns false and changes nothing.
bool ColumnGuess::ObservePlain(std::span<const std::string_view> values) {
  Reading all;
  all.guess.ObservePadded(values);
  if (!all.fits()) return false;
  if (all.guess.empty()) return true;
  const arrow::Type::type type = all.guess.type()->id();
  const bool dates = type == arrow::Type::DATE32 || type == arrow::Type::TIMESTAMP;
  const bool whole = type == arrow::Type::INT64;
  const bool fractions = arrow::is_decimal(type) || type == arrow::Type::DOUBLE;
  if (type == arrow::Type::STRING || (fractions && At(kComma).fits())) return false;

  fitting_ += std::ssize(values);
  all.clues = whole ? Respelled::kBareWhole : fractions ? Respelled::kDecimalMark : 0;
  for (const Spelling spelling : {kPlain, kPadded}) Add(all, At(spelling));
  for (const Spelling spelling : {kDayFirst, kMonthFirst}) Add(dates ? all : Unfit(), At(spelling));
  for (const Spelling spelling : {kPoint, kComma})
    Add(whole || fractions ? all : Unfit(), At(spelling));
  return true;
}

bool ColumnGuess::ObserveOne(std::string_view value, TextBuffer& scratch) {
  std::array<Reading, kSpellings> alone;
  bool fits = false;
  for (int i = 0; i < kSpellings; ++i) {
    // The plain reading is kept up in any case, to tell how many values stand out.
    const bool wanted = i == 0 || readings_[i].fits();
    alone[i] = wanted ? ReadAlone(value, Spelling{i}, dates_named_, scratch) : Unfit();
    fits |= alone[i].fits();
  }
  ++(fits ? fitting_ : misfits_);
  if (!fits && lenient_) return false;
  if (!fits && !outlier_ && !text::Numeral::Scan(value)) outlier_ = value.substr(0, 1000);

  uint8_t clues = 0;
  for (int i = 0; i < kSpellings; ++i) {
    Add(alone[i], readings_[i]);
    if (alone[i].fits()) clues |= alone[i].clues;
  }
  const Reading& comma = alone[static_cast<int>(kComma)];
  return (clues & (Respelled::kOrder | Respelled::kGroups)) != 0 ||
         (comma.fits() && comma.has(Respelled::kDecimalMark));
}

void ColumnGuess::Merge(const ColumnGuess& other) {
  for (int i = 0; i < kSpellings; ++i) Add(other.readings_[i], readings_[i]);
  if (other.disputed_ && (!disputed_ || other.disputed_->offset < disputed_->offset)) {
    disputed_ = other.disputed_;
  }
  if (!outlier_) outlier_ = other.outlier_;
  fitting_ += other.fitting_;
  misfits_ += other.misfits_;
}

std::optional<std::string> ColumnGuess::Outlier() const {
  return misfits_ < fitting_ ? outlier_ : std::nullopt;
}

}  // namespace bowshot::csv

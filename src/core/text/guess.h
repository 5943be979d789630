#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <arrow/type_fwd.h>

namespace bowshot {

namespace text {

struct Numeral;

// The forms that a guess takes for more than text. The last two judge a text that has parsed.
bool LooksLikeBoolean(std::string_view text);  // true and false, not t, yes or 1.
bool LooksLikeNumber(std::string_view text);   // A plain Numeral, NaN or an infinity.
bool LooksLikeDate(std::string_view text);     // Its year has four digits: 12345-01-02 is a code.
bool LooksLikeTime(std::string_view text);     // It has seconds: 10:30 may be a score.

}  // namespace text

// Finds the type that holds every value of a column exactly. The result does not depend on the
// order of the values, nor on how they were shared among merged guesses. NULLs are not shown to it.
class TypeGuess {
 public:
  // A text that may be anything, as in CSV. It will fit type() with either ColumnParser::Forms.
  void Observe(std::string_view text);
  // The same, faster, for what ColumnParser::AppendPadded() takes.
  void ObservePadded(std::span<const std::string_view> texts);
  // A text that was given as a string, as in JSON: a date, a time or a timestamp, or else text.
  void ObserveString(std::string_view text);
  // A text that was given as a number, in any notation. It will fit with Forms::kAny.
  void ObserveNumber(std::string_view text);
  void ObserveBoolean() { kinds_ |= kBoolean; }
  void ObserveText() { kinds_ |= kText; }

  void Merge(const TypeGuess& other);

  bool empty() const { return kinds_ == 0; }
  // Whether the type is text whatever else is observed.
  bool is_text() const;

  // One of:
  // - null, before any value;
  // - bool, int64, date32, time64, or timestamp in UTC or without a zone, both in microseconds
  //   unless a value has nanoseconds;
  // - decimal with 18, 38 or 76 digits and the most decimals seen;
  // - double, where numbers look printed from doubles (an exponent, NaN, or 16 digits with
  //   differing decimals) and each prints back as itself;
  // - utf8 for all else, mixtures included.
  std::shared_ptr<arrow::DataType> type() const;

 private:
  enum Kind : uint8_t {
    kBoolean = 1,
    kNumber = 2,
    kTime = 4,
    kLocal = 8,  // Dates, and timestamps without a zone.
    kZoned = 16,
    kText = 32,
  };

  // What some value has shown.
  enum Trait : uint16_t {
    kFinite = 1,
    kNotFinite = 2,
    kNotInt64 = 4,
    kNotDouble = 8,
    kExponent = 16,
    kManyDigits = 32,
    kTimeOfDay = 64,
    kNanos = 128,
    kBeyondNanos = 256,
  };

  bool AddShortNumber(std::string_view text);
  bool AddUsualMoment(std::string_view text);
  void Add(const text::Numeral& number, std::string_view text);
  std::shared_ptr<arrow::DataType> NumberType() const;
  bool Has(Trait trait) const { return (traits_ & trait) != 0; }

  uint8_t kinds_ = 0;
  uint16_t traits_ = 0;
  int64_t whole_digits_ = 0;
  int64_t least_scale_ = INT64_MAX;
  int64_t scale_ = 0;
};

}  // namespace bowshot

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/text/guess.h"
#include "core/text/text_buffer.h"
#include "format/csv/csv_options.h"
#include "format/csv/spelling.h"

namespace bowshot::csv {

// What the values of one column would be in each spelling.
class ColumnGuess {
 public:
  struct Example {
    std::string value;
    int64_t offset = 0;
  };

  struct Reading {
    bool fits() const { return !guess.is_text(); }
    bool has(Respelled::Clue clue) const { return (clues & clue) != 0; }

    TypeGuess guess;
    uint8_t clues = 0;
  };

  // With `lenient`, a value that fits no spelling is passed over: the column's type is declared,
  // and that value will be a bad row.
  ColumnGuess(const ReadOptions& options, bool lenient);

  // Takes what FieldReader::Read() gives. `offset_of` places a value in the file.
  void Observe(std::span<const std::string_view> values,
               const std::function<int64_t(size_t)>& offset_of);
  // Takes the guess from another part of the file.
  void Merge(const ColumnGuess& other);

  // Whether the column is text, and not for the sake of a few outliers.
  bool settled() const {
    return misfits_ > kMisfitsCounted || (!lenient_ && misfits_ > fitting_ + kLeadingOutliers);
  }

  const Reading& operator[](Spelling spelling) const {
    return readings_[static_cast<int>(spelling == Spelling::kUnordered ? Spelling::kDayFirst
                                                                       : spelling)];
  }
  // The first value that the spellings read differently.
  const std::optional<Example>& disputed() const { return disputed_; }
  // A value such as "n/a", if a few like it are all that makes the column text.
  std::optional<std::string> Outlier() const;

 private:
  static constexpr int64_t kMisfitsCounted = 50;
  static constexpr int64_t kLeadingOutliers = 4;

  Reading& At(Spelling spelling) { return readings_[static_cast<int>(spelling)]; }
  bool ObservePlain(std::span<const std::string_view> values);
  // Returns whether the value is disputed.
  bool ObserveOne(std::string_view value, TextBuffer& scratch);

  bool dates_named_;
  bool lenient_;
  std::array<Reading, kSpellings> readings_;
  std::optional<Example> disputed_;
  int64_t fitting_ = 0;
  int64_t misfits_ = 0;  // Values that are text in every spelling.
  std::optional<std::string> outlier_;
};

}  // namespace bowshot::csv

#pragma once

#include <cstdint>
#include <string_view>

#include "core/text/parse.h"

namespace bowshot::text {

// Walks through a text. A Take() that fails consumes nothing.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  // Takes a sign if there is one, and returns whether it was a minus.
  bool TakeMinus() { return !Take('+') && Take('-'); }

  // Takes from `least` to `most` digits, which is at most 18.
  bool TakeNumber(size_t least, size_t most, int64_t& number) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < most && count < rest_.size() && IsDigit(rest_[count]); ++count) {
      value = value * 10 + (rest_[count] - '0');
    }
    if (count < least) return false;
    rest_.remove_prefix(count);
    number = value;
    return true;
  }

  template <typename Predicate>
  std::string_view TakeWhile(Predicate matches) {
    size_t count = 0;
    while (count < rest_.size() && matches(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

 private:
  std::string_view rest_;
};

}  // namespace bowshot::text

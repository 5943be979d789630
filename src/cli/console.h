#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

#include "bowshot/copy.h"
#include "cli/arguments.h"

namespace bowshot::cli {

// All that goes to stderr: on a terminal a progress bar below the messages, in a log plain lines.
// Not thread-safe; a Monitor's callbacks come one at a time.
class Console {
 public:
  explicit Console(Verbosity verbosity);

  // The monitor must not outlive the console.
  Monitor Watch(std::stop_token stop);

  void Say(std::string_view line);  // Unless quiet.
  void Error(std::string_view message);
  void EraseBar();

 private:
  using Clock = std::chrono::steady_clock;

  void Print(std::string_view line);
  void Show(const Progress& progress);

  const Verbosity verbosity_;
  const bool terminal_;
  bool bar_shown_ = false;
  int64_t rows_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point logged_ = started_;
};

}  // namespace bowshot::cli

#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

#include "bowshot/copy.h"
#include "run/run.h"

namespace bowshot::cli {

enum class Verbosity { kQuiet, kNormal, kDebug };

// All that the command prints but rows. On a terminal each running copy has a live line below the
// messages; a log gets plain lines. Not thread-safe: a monitor's callbacks come one at a time.
class Console {
 public:
  explicit Console(Verbosity verbosity);

  // The monitors must not outlive the console.
  Monitor Watch(std::stop_token stop);
  run::RunMonitor WatchRun(std::stop_token stop);

  void Say(std::string_view line);  // Unless quiet.
  void Error(std::string_view message);

  // Prints on stdout, unless that has been given to the rows.
  void Result(std::string_view text);
  void GiveStdoutToRows() { stdout_taken_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Live {
    int64_t rows = 0;
    Clock::time_point started;
    Clock::time_point logged;
    std::string line;
  };

  void Notice(std::string_view stream, std::string_view message);
  void Debug(std::string_view stream, std::string_view message);
  void Show(std::string_view stream, const Progress& progress);
  void Finish(const run::StreamResult& stream);

  void Draw();
  void Erase();
  void Print(std::string_view line);

  const Verbosity verbosity_;
  const bool terminal_;
  bool stdout_taken_ = false;
  std::map<std::string, Live> live_;
  int drawn_ = 0;
};

}  // namespace bowshot::cli

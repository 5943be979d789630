#include "cli/console.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/units.h"

namespace bowshot::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::chrono::seconds kLogInterval(5);

bool IsTerminal() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (!term || std::string_view(term) != "dumb");
}

size_t TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string Bar(double fraction) {
  constexpr int kWidth = 20;
  const auto filled = static_cast<size_t>(fraction * kWidth);
  return "[" + std::string(filled, '#') + std::string(kWidth - filled, '-') + "] ";
}

std::string Figures(const Progress& progress, double seconds) {
  std::string text =
      ShowCount(progress.rows) + " rows, " + ShowBytes(progress.bytes / seconds) + "/s";
  if (progress.fraction <= 0) return text;
  const auto left =
      static_cast<int64_t>(std::ceil(seconds * (1 - progress.fraction) / progress.fraction));
  return std::to_string(static_cast<int>(progress.fraction * 100)) + "%, " + text + ", " +
         (left < 10 ? std::to_string(left) + " s" : ShowSeconds(left)) + " left";
}

}  // namespace

Console::Console(Verbosity verbosity) : verbosity_(verbosity), terminal_(IsTerminal()) {}

Monitor Console::Watch(std::stop_token stop) {
  Monitor monitor{.stop = std::move(stop)};
  if (verbosity_ == Verbosity::kQuiet) return monitor;
  monitor.notice = [this](std::string_view message) { Print("note: " + std::string(message)); };
  monitor.progress = [this](const Progress& progress) { Show(progress); };
  if (verbosity_ == Verbosity::kDebug) {
    monitor.debug = [this](std::string_view message) { Print("debug: " + std::string(message)); };
  }
  return monitor;
}

void Console::Say(std::string_view line) {
  if (verbosity_ != Verbosity::kQuiet) Print(line);
}

void Console::Error(std::string_view message) { Print("error: " + std::string(message)); }

void Console::EraseBar() {
  if (std::exchange(bar_shown_, false)) Write(kEraseLine);
}

void Console::Print(std::string_view line) {
  EraseBar();
  std::string text(line);
  // Names and values come from the data, and must not steer the terminal.
  std::ranges::replace(text, '\x1b', '?');
  if (!text.ends_with('\n')) text += '\n';
  Write(text);
}

void Console::Show(const Progress& progress) {
  const auto now = Clock::now();
  // A new pass counts from nothing, and began about one report ago.
  if (std::exchange(rows_, progress.rows) > progress.rows)
    started_ = now - std::chrono::milliseconds(100);
  const std::string figures =
      Figures(progress, std::chrono::duration<double>(now - started_).count());
  if (terminal_) {
    const std::string line = (progress.fraction > 0 ? Bar(progress.fraction) : "") + figures;
    Write(std::string(kEraseLine) + line.substr(0, TerminalWidth() - 1));
    bar_shown_ = true;
  } else if (now - logged_ >= kLogInterval) {
    logged_ = now;
    Print(figures);
  }
}

}  // namespace bowshot::cli

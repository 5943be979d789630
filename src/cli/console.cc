#include "cli/console.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/show_text.h"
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

// Names and values come from the data, and must not steer the terminal.
std::string Harmless(std::string text) {
  std::ranges::replace(text, '\x1b', '?');
  return text;
}

// A stream may be named by its whole query.
std::string Prefix(std::string_view stream) {
  constexpr size_t kLongest = 100;
  return stream.empty()
             ? ""
             : std::string(stream.substr(0, std::min(kLongest, stream.find('\n')))) + ": ";
}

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
  return {std::move(stop), [this](std::string_view message) { Notice("", message); },
          [this](std::string_view message) { Debug("", message); },
          [this](const Progress& progress) { Show("", progress); }};
}

run::RunMonitor Console::WatchRun(std::stop_token stop) {
  return {std::move(stop), std::bind_front(&Console::Notice, this),
          std::bind_front(&Console::Debug, this), std::bind_front(&Console::Show, this),
          std::bind_front(&Console::Finish, this)};
}

void Console::Say(std::string_view line) {
  if (verbosity_ != Verbosity::kQuiet) Print(line);
}

void Console::Error(std::string_view message) { Print("error: " + std::string(message)); }

void Console::Result(std::string_view text) {
  Erase();
  const std::string line = std::string(text) + "\n";
  std::fwrite(line.data(), 1, line.size(), stdout_taken_ ? stderr : stdout);
}

void Console::Notice(std::string_view stream, std::string_view message) {
  Say("note: " + Prefix(stream) + std::string(message));
}

void Console::Debug(std::string_view stream, std::string_view message) {
  if (verbosity_ == Verbosity::kDebug) Print("debug: " + Prefix(stream) + std::string(message));
}

void Console::Finish(const run::StreamResult& stream) {
  live_.erase(stream.name);
  const std::string line = Prefix(stream.name) + AsText(stream);
  if (stream.outcome == run::StreamResult::Outcome::kError) {
    Error(line);
  } else if (!terminal_) {
    Say(line);
  }
}

void Console::Show(std::string_view stream, const Progress& progress) {
  if (verbosity_ == Verbosity::kQuiet) return;
  const auto now = Clock::now();
  const auto [entry, added] = live_.try_emplace(std::string(stream));
  Live& live = entry->second;
  // A new pass counts from nothing, and began at most one report ago.
  if (added || live.rows > progress.rows)
    live.started = live.logged = now - std::chrono::milliseconds(100);
  live.rows = progress.rows;
  const std::string figures =
      Figures(progress, std::chrono::duration<double>(now - live.started).count());
  if (terminal_) {
    live.line = Prefix(stream) + (progress.fraction > 0 ? Bar(progress.fraction) : "") + figures;
    Draw();
  } else if (now - live.logged >= kLogInterval) {
    live.logged = now;
    Print(Prefix(stream) + figures);
  }
}

void Console::Draw() {
  constexpr int kMostLines = 16;
  Erase();
  std::string text;
  for (const auto& [stream, live] : live_) {
    if (drawn_ == kMostLines) break;
    text += (drawn_++ > 0 ? "\n" : "") + live.line.substr(0, TerminalWidth() - 1);
  }
  Write(Harmless(text));
}

void Console::Erase() {
  for (; drawn_ > 0; --drawn_) Write(std::string(kEraseLine) + (drawn_ > 1 ? "\x1b[A" : ""));
}

void Console::Print(std::string_view line) {
  Erase();
  Write(Harmless(std::string(line)) + (line.ends_with('\n') ? "" : "\n"));
}

}  // namespace bowshot::cli

#include "run/session.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "core/error.h"
#include "engine/copy_stream.h"
#include "engine/metadata_columns.h"

namespace bowshot::run {
namespace {

// Returns false if `stop` fired first.
bool Sleep(std::chrono::duration<double> span, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

std::string_view NameOf(StreamResult::Outcome outcome) {
  using enum StreamResult::Outcome;
  return outcome == kSuccess ? "success" : (outcome == kError ? "error" : "skipped");
}

int64_t RunReport::rows() const {
  int64_t total = 0;
  for (const StreamResult& stream : streams) total += stream.report.rows;
  return total;
}

int64_t RunReport::Count(StreamResult::Outcome outcome) const {
  return std::ranges::count(streams, outcome, &StreamResult::outcome);
}

Session::Session(const config::RunSettings& settings, const RunMonitor& monitor)
    : settings_(settings),
      monitor_(monitor),
      id_(NewId()),
      threads_(Context({.threads = settings.threads, .memory = settings.memory}).threads()),
      slots_(threads_),
      forward_stop_(monitor.stop, [this] { stop_.request_stop(); }) {
  if (settings.timeout_minutes == 0) return;
  timer_ = std::jthread([this](const std::stop_token& closing) {
    if (Sleep(std::chrono::duration<double>(settings_.timeout_minutes * 60), closing))
      stop_.request_stop();
  });
}

Monitor Session::MonitorOf(const std::string& stream) {
  const auto in_turn = [this, stream](const auto& callback) {
    return [this, stream, &callback](const auto& event) {
      const std::lock_guard lock(monitor_mutex_);
      callback(stream, event);
    };
  };
  return {stop(), in_turn(monitor_.notice), in_turn(monitor_.debug), in_turn(monitor_.progress)};
}

arrow::Status Session::Copy(Job job, const Options::Values& presets, StreamResult& result) {
  // Each worker of each stream gets an equal share, and the slots bound how many there are.
  job.threads = threads_;
  job.memory = settings_.memory;
  const Monitor monitor = MonitorOf(result.name);
  // What has gone through a pipe cannot go again.
  const int retries = job.source == "-" || job.target == "-" ? 0 : settings_.retries;
  while (true) {
    monitor.progress({});
    const arrow::Status status = CopyStream(job, presets, monitor, commons()).Value(&result.report);
    if (++result.attempts > retries || !IsTransient(status)) return status;
    monitor.notice(status.message() + ". Trying again");
    if (!Sleep(std::chrono::milliseconds(250 << std::min(result.attempts, 7)), stop()))
      return status;
  }
}

void Session::RunStreams(const std::vector<Footprint>& footprints, RunReport& report,
                         const std::function<arrow::Status(size_t, StreamResult&)>& run) {
  for (StreamResult& result : report.streams) result.message = "not begun";
  RunInOrder(footprints, threads_, slots_, stop(), [&](size_t index) {
    StreamResult& result = report.streams[index];
    result.outcome = StreamResult::Outcome::kSuccess;
    result.message.clear();
    if (const arrow::Status status = run(index, result); !status.ok()) {
      result.outcome = StreamResult::Outcome::kError;
      result.message = status.message();
    }
    const std::lock_guard lock(monitor_mutex_);
    monitor_.finished(result);
  });
}

void Session::Close(RunReport& report) const {
  report.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  const bool cut_short = std::ranges::any_of(report.streams, [](const StreamResult& stream) {
    return stream.outcome == StreamResult::Outcome::kError || stream.message == "not begun";
  });
  if (stop_.stop_requested() && cut_short)
    report.error = monitor_.stop.stop_requested() ? "stopped" : "SLING_TIMEOUT has passed";
}

}  // namespace bowshot::run

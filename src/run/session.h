#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "core/connection_pool.h"
#include "core/context.h"
#include "engine/worker_slots.h"
#include "run/run.h"
#include "run/schedule.h"

namespace bowshot::run {

// What the streams of one run share: the budget, the connections and the way to the user.
class Session {
 public:
  Session(const config::RunSettings& settings, const RunMonitor& monitor);

  std::stop_token stop() const { return stop_.get_token(); }
  Commons commons() { return {&connections_, &slots_, id_}; }

  // Returns the monitor of one stream, or with an empty name of the run. Thread-safe.
  Monitor MonitorOf(const std::string& stream);

  // Copies within the budget, and again after a failure that may pass. Thread-safe.
  arrow::Status Copy(Job job, const Options::Values& presets, StreamResult& result);

  // Calls `run` for each stream of the report, in parallel where the footprints allow.
  void RunStreams(const std::vector<Footprint>& footprints, RunReport& report,
                  const std::function<arrow::Status(size_t, StreamResult&)>& run);

  // Notes the time taken, and a stop.
  void Close(RunReport& report) const;

 private:
  const config::RunSettings& settings_;
  const RunMonitor& monitor_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  const std::string id_;
  const int threads_;
  WorkerSlots slots_;
  ConnectionPool connections_;
  std::mutex monitor_mutex_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_stop_;
  std::jthread timer_;
};

}  // namespace bowshot::run

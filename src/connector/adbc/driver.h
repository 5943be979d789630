#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include <arrow-adbc/adbc.h>
#include <arrow/result.h>

#include "connector/adbc/settings.h"

namespace bowshot::adbc {

// Turns what a driver's call returned into a status, and releases the error.
arrow::Status StatusOf(AdbcStatusCode code, AdbcError& error);

// Calls a function of a driver, adding its last argument.
template <typename Function, typename... Arguments>
arrow::Status Call(Function function, Arguments&&... arguments) {
  AdbcError error{};
  return StatusOf(function(std::forward<Arguments>(arguments)..., &error), error);
}

// Returns the path of a library that is installed beside the driver manager's.
std::string BesideDriverManager(const std::string& file);

// A loaded driver and one database handle of it. Thread-safe.
class Handle {
 public:
  static arrow::Result<std::shared_ptr<Handle>> Open(Settings settings);
  ~Handle();

  const Settings& settings() const { return settings_; }
  const AdbcDriver& driver() const { return driver_; }
  AdbcDatabase* database() { return &database_; }
  // How many connections are open.
  std::atomic<int>& connections() { return connections_; }

 private:
  explicit Handle(Settings settings) : settings_(std::move(settings)) {}

  arrow::Status LoadDriver();

  const Settings settings_;
  AdbcDriver driver_{};
  AdbcDatabase database_{};
  std::atomic<int> connections_ = 0;
};

}  // namespace bowshot::adbc

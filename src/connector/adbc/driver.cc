#include "connector/adbc/driver.h"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include <arrow-adbc/adbc_driver_manager.h>
#include <dlfcn.h>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::adbc {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The driver manager looks for manifests, and Python's packages of drivers bring none.
std::optional<fs::path> FindPackagedDriver(const std::string& name) {
  const std::string package = "adbc_driver_" + name;
  const std::string file = "lib" + package + ".so";
  std::vector<fs::path> candidates;
  for (const std::string& folder : SplitList(Environment("ADBC_DRIVER_PATH"), ':')) {
    if (!folder.empty()) candidates.push_back(fs::path(folder) / file);
  }
  std::error_code ignored;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const fs::path prefix = Environment(variable);
    if (prefix.empty()) continue;
    for (const auto& python : fs::directory_iterator(prefix / "lib", ignored)) {
      candidates.push_back(python.path() / "site-packages" / package / file);
    }
  }
  for (const fs::path& candidate : candidates) {
    if (fs::exists(candidate, ignored)) return fs::absolute(candidate, ignored);
  }
  return std::nullopt;
}

arrow::Status NotInstalled(const std::string& name) {
  const bool packaged = name == "postgresql" || name == "sqlite" || name == "flightsql" ||
                        name == "snowflake" || name == "bigquery";
  return arrow::Status::IOError(
      "the ADBC driver ", Quote(name), " is not installed. Install it with `dbc install ", name,
      "`",
      packaged ? " or, in an activated Python environment, `pip install adbc-driver-" + name + "`"
               : "",
      ". For a driver elsewhere, add its folder to ADBC_DRIVER_PATH or ?driver=PATH to the URL");
}

// A lost connection or a deadlock by its SQLSTATE, or else what the embedded databases and libpq
// say, which give none.
bool MayPass(const std::string& state, const std::string& message) {
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  return state.starts_with("08") || state.starts_with("40") || state.starts_with("57P0") ||
         says("Conflicting lock") || says("write-write conflict") || says("database is locked") ||
         says("Connection refused");
}

}  // namespace

arrow::Status StatusOf(AdbcStatusCode code, AdbcError& error) {
  const std::string message(error.message != nullptr ? Trim(error.message) : "");
  const std::string state(error.sqlstate, sizeof error.sqlstate);
  if (error.release != nullptr) error.release(&error);
  if (code == ADBC_STATUS_OK) return arrow::Status::OK();
  const arrow::StatusCode kind = code == ADBC_STATUS_NOT_IMPLEMENTED
                                     ? arrow::StatusCode::NotImplemented
                                 : code == ADBC_STATUS_NOT_FOUND ? arrow::StatusCode::KeyError
                                                                 : arrow::StatusCode::IOError;
  const arrow::Status status(
      kind, message.empty() ? std::string("the driver answered ") + AdbcStatusCodeMessage(code)
                            : message);
  return MayPass(state, message) || code == ADBC_STATUS_TIMEOUT ? Transient(status) : status;
}

std::string BesideDriverManager(const std::string& file) {
  Dl_info manager{};
  dladdr(reinterpret_cast<void*>(&AdbcFindLoadDriver), &manager);
  return fs::absolute(fs::path(manager.dli_fname).parent_path() / file);
}

arrow::Result<std::shared_ptr<Handle>> Handle::Open(Settings settings) {
  std::shared_ptr<Handle> handle(new Handle(std::move(settings)));
  ARROW_RETURN_NOT_OK(handle->LoadDriver());
  const AdbcDriver& driver = handle->driver_;
  ARROW_RETURN_NOT_OK(Call(driver.DatabaseNew, handle->database()));
  for (const auto& [key, value] : handle->settings_.database) {
    ARROW_RETURN_NOT_OK(Within("option " + key, Call(driver.DatabaseSetOption, handle->database(),
                                                     key.c_str(), value.c_str())));
  }
  ARROW_RETURN_NOT_OK(Call(driver.DatabaseInit, handle->database()));
  return handle;
}

Handle::~Handle() {
  if (database_.private_data != nullptr) std::ignore = Call(driver_.DatabaseRelease, &database_);
  if (driver_.release != nullptr) std::ignore = Call(driver_.release, &driver_);
}

arrow::Status Handle::LoadDriver() {
  const auto load = [&](const std::string& driver) {
    driver_ = {};
    const char* entrypoint = settings_.entrypoint.empty() ? nullptr : settings_.entrypoint.c_str();
    return Call(AdbcFindLoadDriver, driver.c_str(), entrypoint, ADBC_VERSION_1_1_0,
                ADBC_LOAD_FLAG_DEFAULT, nullptr, &driver_);
  };
  const std::string& driver = settings_.driver;
  const bool is_name = driver.find_first_of("/.") == std::string::npos;
  arrow::Status status = load(driver);
  if (is_name && status.IsKeyError()) {
    const std::optional<fs::path> packaged = FindPackagedDriver(driver);
    if (!packaged) return NotInstalled(driver);
    status = load(*packaged);
  }
  return Within("cannot load the ADBC driver " + driver, status);
}

}  // namespace bowshot::adbc

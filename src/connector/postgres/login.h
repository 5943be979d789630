#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <libpq-fe.h>

namespace bowshot {
class Context;
struct Location;
}  // namespace bowshot

namespace bowshot::postgres {

using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// How long a call may take that begins after the run has stopped.
inline constexpr std::chrono::seconds kCleanupTime{5};

// How to reach a server. libpq adds the PG* variables, the service file and .pgpass, as for psql.
class Login {
 public:
  static arrow::Result<Login> Parse(const Location& location);

  // Returns a login to the very server that `connection` reached, out of several hosts or
  // addresses.
  Login PinnedTo(const PGconn* connection) const;

  // Is the same only for the same login. Holds the password.
  std::string Key() const;

  // Thread-safe. Ends at once on a stop.
  arrow::Result<Handle> Connect(Context& context) const;

 private:
  // A later one overrides an earlier one.
  std::vector<std::pair<const char*, std::string>> settings_;
};

// Joins the lines of a message of libpq or the server.
std::string OneLine(std::string_view message);

}  // namespace bowshot::postgres

#include "connector/postgres/login.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/context.h"
#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;

constexpr std::string_view kEncodingAdvice =
    "In a URL, write a password's special characters as %40 for @, %2F for / and %25 for %.";

// libpq's messages quote what they object to, which in a malformed string may be the password.
std::string WithoutQuotations(std::string_view message) {
  const size_t first = message.find('"');
  if (first == std::string_view::npos) return OneLine(message);
  constexpr std::string_view kUnknown = "invalid URI query parameter: \"";
  if (message.starts_with(kUnknown)) return "it has a parameter that libpq does not know";
  return std::string(message.substr(0, first)) + "\"...\"";
}

// Whether a setting looks like the rest of a password that a bare @ or / has cut short. Every
// later message would repeat it.
bool HoldsPartOfPassword(const PQconninfoOption& option) {
  const std::string_view keyword = option.keyword;
  const std::string_view value = option.val == nullptr ? "" : option.val;
  if (keyword == "port") return value.find_first_not_of("0123456789, ") != std::string_view::npos;
  // A leading @ names an abstract socket.
  return keyword == "host" && !value.starts_with('/') &&
         value.find('@', 1) != std::string_view::npos;
}

// libpq keeps no error code of a failed login, only its text.
Status ConnectFailure(std::string_view message) {
  Status failure = Status::IOError(OneLine(message));
  for (const char* sign : {"refused", "timeout", "timed out", "closed the connection", "too many",
                           "slots are reserved", "the database system is"}) {
    if (message.find(sign) != std::string_view::npos) return Transient(failure);
  }
  return failure;
}

// What a connecting thread shares with the caller, who may be gone when it ends.
struct Attempt {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool done = false;
  Handle handle{nullptr, PQfinish};
};

}  // namespace

std::string OneLine(std::string_view message) {
  std::string line;
  for (const char c : Trim(message)) {
    const bool breaks = c == '\n' || c == '\t';
    if (!breaks || !line.ends_with(' ')) line += breaks ? ' ' : c;
  }
  return line;
}

arrow::Result<Login> Login::Parse(const Location& location) {
  char* error = nullptr;
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(location.text.c_str(), &error), PQconninfoFree);
  if (options == nullptr) {
    const std::string reason = WithoutQuotations(error == nullptr ? "out of memory" : error);
    PQfreemem(error);
    return UsageError("the Postgres connection string is not valid: " + reason + ". " +
                      std::string(kEncodingAdvice));
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (HoldsPartOfPassword(*option)) {
      return UsageError("the " + std::string(option->keyword) +
                        " in the Postgres connection string is not valid. " +
                        std::string(kEncodingAdvice));
    }
  }

  // The keepalives notice a vanished server in a minute, where the system would take hours.
  Login login;
  login.settings_ = {{"fallback_application_name", "bowshot"},
                     {"keepalives_idle", "30"},
                     {"keepalives_interval", "10"},
                     {"keepalives_count", "3"},
                     {"dbname", location.text},
                     {"client_encoding", "UTF8"}};
  return login;
}

Login Login::PinnedTo(const PGconn* connection) const {
  Login pinned = *this;
  pinned.settings_.emplace_back("host", PQhost(connection));
  pinned.settings_.emplace_back("hostaddr", PQhostaddr(connection));
  pinned.settings_.emplace_back("port", PQport(connection));
  return pinned;
}

std::string Login::Key() const {
  std::string key = "postgres";
  for (const auto& [keyword, value] : settings_)
    key.append(" ").append(keyword).append(Quote(value));
  return key;
}

arrow::Result<Handle> Login::Connect(Context& context) const {
  // Only libpq's blocking call honours connect_timeout, and its other one blocks in the name
  // lookup all the same. So the blocking one runs on a thread that can be left behind.
  const auto attempt = std::make_shared<Attempt>();
  std::thread thread([attempt, settings = settings_] {
    std::vector<const char*> keywords;
    std::vector<const char*> values;
    for (const auto& [keyword, value] : settings) {
      keywords.push_back(keyword);
      values.push_back(value.c_str());
    }
    keywords.push_back(nullptr);
    values.push_back(nullptr);
    PGconn* connection = PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1);
    const std::lock_guard lock(attempt->mutex);
    attempt->handle.reset(connection);
    attempt->done = true;
    attempt->changed.notify_one();
  });

  const std::stop_token stop = context.stop();
  const auto is_done = [&] { return attempt->done; };
  std::unique_lock lock(attempt->mutex);
  if (!(stop.stop_requested() ? attempt->changed.wait_for(lock, kCleanupTime, is_done)
                              : attempt->changed.wait(lock, stop, is_done))) {
    thread.detach();
    return Status::Cancelled("stopped");
  }
  thread.join();
  if (PQstatus(attempt->handle.get()) != CONNECTION_OK) {
    return ConnectFailure(PQerrorMessage(attempt->handle.get()));
  }
  return std::move(attempt->handle);
}

}  // namespace bowshot::postgres

#include "connector/adbc/settings.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include <arrow/util/uri.h>

#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"

namespace bowshot::adbc {
namespace {

constexpr std::string_view kConnectionPrefix = "connection.";
constexpr std::string_view kStatementPrefix = "statement.";

// Returns false for a parameter that is neither ours nor named as an ADBC option.
bool TakeParameter(const std::string& key, const std::string& value, Settings& settings) {
  if (key == "driver") {
    settings.driver = value;
  } else if (key == "entrypoint") {
    settings.entrypoint = value;
  } else if (key.starts_with(kConnectionPrefix)) {
    settings.connection[key.substr(kConnectionPrefix.size())] = value;
  } else if (key.starts_with(kStatementPrefix)) {
    settings.statement[key.substr(kStatementPrefix.size())] = value;
  } else if (key.starts_with("adbc.connection.")) {
    settings.connection[key] = value;
  } else if (key.starts_with("adbc.")) {
    settings.database[key] = value;
  } else {
    return key == "use_adbc";
  }
  return true;
}

// Returns the URL as typed, with only these of its parameters.
std::string UrlWith(const Location& location, const Values& parameters) {
  size_t query = location.text.size();
  for (const auto& [key, value] : location.parameters) {
    query = std::min(query, location.text.find("?" + key + "="));
  }
  std::string url = location.text.substr(0, query);
  char separator = '?';
  for (const auto& [key, value] : parameters) {
    url.append(1, std::exchange(separator, '&')).append(arrow::util::UriEscape(key));
    url.append("=").append(arrow::util::UriEscape(value));
  }
  return url;
}

bool LooksSecret(std::string_view key) {
  const std::string lower = Lower(key);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"password", "pwd", "secret", "token", "credential",
                                              "key", "header", "cookie"},
      [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

// Drivers spell a login in many ways: in a URL, as user:password@account, or as keyword=value.
void AddSecretsOfUri(std::string_view uri, std::vector<std::string>& secrets) {
  const size_t scheme = uri.find("://");
  const std::string_view rest = uri.substr(scheme == std::string_view::npos ? 0 : scheme + 3);
  if (const size_t at = rest.rfind('@'), colon = rest.find(':'); at != rest.npos && colon < at) {
    const std::string_view password = rest.substr(colon + 1, at - colon - 1);
    secrets.emplace_back(password);
    secrets.emplace_back(password.substr(0, password.find('@')));
    secrets.emplace_back(password.substr(password.rfind('@') + 1));
  }
  for (size_t begin = 0, end = 0; begin < uri.size(); begin = end + 1) {
    end = std::min(uri.find_first_of("?&; ", begin), uri.size());
    const std::string_view pair = uri.substr(begin, end - begin);
    if (const size_t equals = pair.find('=');
        equals != pair.npos && LooksSecret(pair.substr(0, equals))) {
      secrets.emplace_back(pair.substr(equals + 1));
    }
  }
}

}  // namespace

arrow::Result<Settings> Settings::Of(const Location& location) {
  Settings settings;
  Values others;
  for (const auto& [key, value] : location.parameters) {
    if (!TakeParameter(key, value, settings)) others[key] = value;
  }
  std::string driver;
  if (location.scheme == "adbc") {
    driver = location.host + (location.path == "/" ? "" : location.path);
    settings.database.merge(others);
    if (!location.user.empty()) settings.database["username"] = location.user;
    if (location.password) settings.database["password"] = *location.password;
  } else if (location.scheme == "sqlite") {
    driver = "sqlite";
    settings.database.merge(others);
  } else {
    driver = location.scheme.starts_with("postgres") ? "postgresql" : "mysql";
    settings.database["uri"] = UrlWith(location, others);
  }
  if (settings.driver.empty()) settings.driver = driver;
  if (settings.driver.empty()) return UsageError("name a driver, as in adbc://flightsql?uri=URI");
  return settings;
}

std::vector<std::string> Settings::Secrets() const {
  std::vector<std::string> secrets;
  for (const Values* values : {&database, &connection, &statement}) {
    for (const auto& [key, value] : *values) {
      if (key == "uri") AddSecretsOfUri(value, secrets);
      if (!LooksSecret(key) || value == "true" || value == "false") continue;
      secrets.push_back(value);
      secrets.push_back(value.substr(value.rfind(' ') + 1));  // What follows "Bearer".
    }
  }
  for (size_t i = 0, count = secrets.size(); i < count; ++i) {
    secrets.push_back(arrow::util::UriUnescape(secrets[i]));
  }
  return secrets;
}

}  // namespace bowshot::adbc

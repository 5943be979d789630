#include "connector/file/remote/settings.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "connector/file/store/posix.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::files {

arrow::Status Settings::Check(std::initializer_list<std::string_view> known) const {
  for (const auto& [name, value] : location_.parameters) {
    if (std::ranges::count(known, name) > 0) continue;
    const std::vector<std::string> names(known.begin(), known.end());
    return UsageError(location_.scheme + ":// has no parameter " + Quote(name) + ". It takes " +
                      Join(names, ", "));
  }
  return arrow::Status::OK();
}

std::string Settings::Get(std::string_view parameter,
                          std::initializer_list<const char*> variables) const {
  const auto given = location_.parameters.find(parameter);
  if (given != location_.parameters.end() && !given->second.empty()) return given->second;
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return "";
}

std::string Settings::Secret(std::string_view parameter,
                             std::initializer_list<const char*> variables) const {
  std::string secret = Get(parameter, variables);
  context_.AddSecret(secret);
  return secret;
}

bool Settings::Flag(std::string_view parameter) const {
  const std::string value = Lower(Get(parameter));
  return value == "true" || value == "1" || value == "yes";
}

arrow::Result<Endpoint> Endpoint::Parse(std::string_view url) {
  Endpoint endpoint;
  if (const size_t end = url.find("://"); end != std::string_view::npos) {
    endpoint.scheme = Lower(url.substr(0, end));
    url.remove_prefix(end + 3);
  }
  if ((endpoint.scheme != "http" && endpoint.scheme != "https") ||
      url.find_first_of("@?") != std::string_view::npos) {
    return UsageError("an endpoint is written as https://host:port or http://host:port");
  }
  const std::string rest = WithoutLastSlash(url);
  endpoint.authority = rest.substr(0, rest.find('/'));
  endpoint.path = rest.substr(endpoint.authority.size());
  return endpoint;
}

}  // namespace bowshot::files

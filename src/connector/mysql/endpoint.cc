#include "connector/mysql/endpoint.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"

namespace bowshot::mysql {
namespace {

constexpr std::string_view kTlsSettings[] = {"ssl-ca",     "ssl-capath", "ssl-cert",   "ssl-key",
                                             "ssl-cipher", "ssl-crl",    "tls-version"};

// The client's names, then those of Go's driver, which Sling's URLs use under the key "tls".
constexpr std::pair<std::string_view, SslMode> kSslModes[] = {
    {"disabled", SslMode::kDisabled},
    {"preferred", SslMode::kPreferred},
    {"required", SslMode::kRequired},
    {"verify-ca", SslMode::kVerifyCa},
    {"verify-identity", SslMode::kVerifyIdentity},
    {"false", SslMode::kDisabled},
    {"skip-verify", SslMode::kRequired},
    {"true", SslMode::kVerifyIdentity},
};

// Like the client, takes no notice of case, or of the difference between "-" and "_".
std::string Folded(std::string_view name) {
  std::string folded = Lower(name);
  std::ranges::replace(folded, '_', '-');
  return folded;
}

arrow::Result<SslMode> ParseSslMode(std::string_view text) {
  for (const auto& [name, mode] : kSslModes) {
    if (Folded(text) == name) return mode;
  }
  return UsageError("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
}

arrow::Result<int> ParseUpTo(std::string_view what, std::string_view text, int most) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (number && *number >= 1 && *number <= most) return static_cast<int>(*number);
  return UsageError(std::string(what) + " must be a number from 1 to " + std::to_string(most));
}

arrow::Status ParseAddress(std::string_view address, Endpoint& endpoint) {
  if (const size_t colon = address.rfind(':');
      colon != std::string_view::npos && !address.ends_with(']')) {
    ARROW_ASSIGN_OR_RAISE(endpoint.port, ParseUpTo("the port", address.substr(colon + 1), 65535));
    address = address.substr(0, colon);
  }
  if (address.starts_with('[') && address.ends_with(']')) {
    address = address.substr(1, address.size() - 2);
  }
  // The library would read these as a list of hosts or of options.
  if (address.find_first_of(",;=") != std::string_view::npos) {
    return UsageError("a MySQL URL takes one host name");
  }
  if (!address.empty()) endpoint.host = address;
  return arrow::Status::OK();
}

arrow::Status UnknownParameter(const std::string& name) {
  std::vector<std::string> known = {"ssl-mode", "socket", "connect-timeout",
                                    "enable-cleartext-plugin"};
  known.insert(known.end(), std::begin(kTlsSettings), std::end(kTlsSettings));
  return UsageError("a MySQL URL has no parameter " + Quote(name) + ". It takes " +
                    Join(known, ", "));
}

}  // namespace

arrow::Result<Endpoint> Endpoint::Parse(const Location& location) {
  Endpoint endpoint;
  ARROW_RETURN_NOT_OK(ParseAddress(location.host, endpoint));
  endpoint.user = location.user;
  const char* from_environment = std::getenv("MYSQL_PWD");
  endpoint.password = location.password.value_or(from_environment ? from_environment : "");
  endpoint.database = location.path.substr(location.path.starts_with('/') ? 1 : 0);

  std::optional<SslMode> mode;
  for (const auto& [key, value] : location.parameters) {
    const std::string name = Folded(key);
    if (name == "ssl-mode" || name == "tls") {
      ARROW_ASSIGN_OR_RAISE(mode, ParseSslMode(value));
    } else if (std::ranges::count(kTlsSettings, name) > 0) {
      endpoint.tls[name] = value;
    } else if (name == "socket") {
      endpoint.socket = value;
    } else if (name == "connect-timeout") {
      ARROW_ASSIGN_OR_RAISE(endpoint.connect_timeout, ParseUpTo(name, value, 86400));
    } else if (name == "enable-cleartext-plugin") {
      endpoint.cleartext_plugin = value == "true" || value == "1";
    } else if (name != "use-adbc" && !(name == "charset" && Lower(value).starts_with("utf8"))) {
      return UnknownParameter(key);
    }
  }
  const bool has_authority = endpoint.tls.contains("ssl-ca") || endpoint.tls.contains("ssl-capath");
  endpoint.ssl_mode = mode.value_or(has_authority ? SslMode::kVerifyCa : SslMode::kPreferred);
  return endpoint;
}

}  // namespace bowshot::mysql

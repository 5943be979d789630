#include "ingest/client/address.h"

#include <algorithm>
#include <cctype>
#include <string>

#include <arpa/inet.h>

#include "core/strings.h"

namespace bowshot::ingest {
namespace {

std::string_view HostOf(std::string_view address) {
  return address.ends_with(']') ? address : address.substr(0, address.rfind(':'));
}

bool IsHost(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) {
    in6_addr parsed;
    return inet_pton(AF_INET6, std::string(host.substr(1, host.size() - 2)).c_str(), &parsed) == 1;
  }
  return !host.empty() && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

}  // namespace

bool IsAddress(std::string_view address) {
  const std::string_view host = HostOf(address);
  if (host == address) return IsHost(host);
  const int64_t port = ParseInteger(address.substr(host.size() + 1)).value_or(0);
  return IsHost(host) && port > 0 && port <= 65535;
}

bool IsLoopback(std::string_view address) {
  if (!IsAddress(address)) return false;
  const std::string host = Lower(HostOf(address));
  in_addr parsed;
  if (inet_pton(AF_INET, host.c_str(), &parsed) == 1) return ntohl(parsed.s_addr) >> 24 == 127;
  return host == "localhost" || host == "[::1]";
}

bool LacksPort(std::string_view address) {
  return IsAddress(address) && HostOf(address) == address;
}

}  // namespace bowshot::ingest

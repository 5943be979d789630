#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/server/server.h"

// OAuth client credentials. A token is its time of expiry, signed with the client's secret, so it
// outlives a restart. A server without credentials accepts everybody.
namespace bowshot::server {

inline constexpr int64_t kTokenSeconds = 3600;

// `authorization` is the value of that header. Returns nothing for other credentials.
std::optional<std::string> IssueToken(const Settings& settings, std::string_view authorization);
bool IsAuthorized(const Settings& settings, std::string_view authorization);

}  // namespace bowshot::server

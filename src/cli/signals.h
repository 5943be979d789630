#pragma once

#include <stop_token>

namespace bowshot::cli {

// Returns a token that fires on SIGINT, SIGTERM or SIGHUP; a second one ends the process at once.
// A closed pipe or a file size limit becomes an error of the write. Call before any thread starts.
std::stop_token StopOnSignal();

}  // namespace bowshot::cli

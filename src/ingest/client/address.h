#pragma once

#include <string_view>

namespace bowshot::ingest {

// Whether the text is HOST or HOST:PORT, where the host is a name or an IP address.
bool IsAddress(std::string_view address);

// Whether the text is an address whose host is "localhost" or a literal loopback address.
bool IsLoopback(std::string_view address);

// Whether the text is an address without a port.
bool LacksPort(std::string_view address);

}  // namespace bowshot::ingest

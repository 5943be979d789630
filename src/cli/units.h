#pragma once

#include <cstdint>
#include <string>

namespace bowshot::cli {

std::string ShowCount(int64_t count);     // "6,001,215"
std::string ShowBytes(double bytes);      // "153.2 MB"
std::string ShowSeconds(double seconds);  // "0.42 s", "12 s", "3 min 20 s"

}  // namespace bowshot::cli

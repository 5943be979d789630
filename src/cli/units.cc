#include "cli/units.h"

#include <array>
#include <charconv>
#include <cmath>

namespace bowshot::cli {
namespace {

std::string Fixed(double value, int decimals) {
  std::array<char, 32> text{};
  return {text.begin(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

}  // namespace

std::string ShowCount(int64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string ShowBytes(double bytes) {
  constexpr std::array kUnits = {" B", " kB", " MB", " GB", " TB"};
  size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return Fixed(bytes, unit == 0 ? 0 : 1) + kUnits[unit];
}

std::string ShowSeconds(double seconds) {
  if (seconds < 10) return Fixed(seconds, 2) + " s";
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return std::to_string(whole) + " s";
  if (whole < 3600) return std::to_string(whole / 60) + " min " + std::to_string(whole % 60) + " s";
  return std::to_string(whole / 3600) + " h " + std::to_string(whole / 60 % 60) + " min";
}

}  // namespace bowshot::cli

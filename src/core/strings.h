#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bowshot {

// These fold ASCII letters only.
std::string Lower(std::string_view text);
bool EqualIgnoringCase(std::string_view a, std::string_view b);

std::string_view Trim(std::string_view text);
std::string Join(std::span<const std::string> parts, std::string_view separator);

// Splits at separators outside parentheses and double quotes, and trims each part. A part that
// is wholly in double quotes loses them, so `"a,b",c` has two parts.
std::vector<std::string> SplitList(std::string_view text, char separator = ',');

// Wraps `text` in `quote` and doubles each one inside, as SQL does.
std::string Quote(std::string_view text, char quote = '"');

std::optional<int64_t> ParseInteger(std::string_view text);

// Reads "1500", "64MB" (powers of 1000) or "1.5GiB" (powers of 1024).
std::optional<int64_t> ParseBytes(std::string_view text);

// Returns the candidate that `text` is most likely a misspelling of.
std::optional<std::string> Nearest(std::string_view text, std::span<const std::string> candidates);

// Returns `digits` random hexadecimal digits, for the names of staged files and tables.
std::string RandomHex(int digits);

}  // namespace bowshot

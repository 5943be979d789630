#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace bowshot::text {

// Returns the offset of the first byte that is not part of a well-formed character.
std::optional<size_t> FindInvalidUtf8(std::string_view text);

// Whether the text is one JSON value, nested at most 1,024 deep.
bool IsValidJson(std::string_view text);

}  // namespace bowshot::text

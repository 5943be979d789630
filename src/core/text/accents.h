#pragma once

#include <string>
#include <string_view>

namespace bowshot::text {

// Drops combining marks: "Ünïcode" becomes "Unicode". Invalid UTF-8 is returned as it is.
std::string WithoutAccents(std::string_view text);

}  // namespace bowshot::text

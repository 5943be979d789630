#pragma once

#include <string>

#include "bowshot/copy.h"

namespace bowshot::cli {

// Results as people read them. None ends in a line break.
std::string AsText(const Report& report);
std::string AsText(const Plan& plan);
std::string AsText(const Comparison& comparison);

}  // namespace bowshot::cli

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bowshot/copy.h"
#include "run/run.h"

namespace bowshot::cli {

// Results as people read them. None ends in a line break.
std::string AsText(const Report& report);
std::string AsText(const Plan& plan);
std::string AsText(const Comparison& comparison);
std::string AsText(const run::StreamResult& stream);
std::string AsText(const run::RunReport& report);

// Lines the cells up. Every row has as many as the first.
std::string AsTable(const std::vector<std::vector<std::string>>& rows,
                    std::string_view indent = "");

}  // namespace bowshot::cli

#pragma once

#include <vector>

#include "format/format.h"

namespace bowshot {

const Format& JsonLinesFormat();
const Format& JsonFormat();
std::vector<OptionGroup> JsonOptions();

}  // namespace bowshot

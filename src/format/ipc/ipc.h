#pragma once

#include <vector>

#include "format/format.h"

namespace bowshot {

const Format& IpcFormat();
std::vector<OptionGroup> IpcOptions();

}  // namespace bowshot

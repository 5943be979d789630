#pragma once

#include <vector>

#include "format/format.h"

namespace bowshot {

const Format& ParquetFormat();
std::vector<OptionGroup> ParquetOptions();

}  // namespace bowshot

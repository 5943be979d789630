#pragma once

#include <vector>

#include "format/format.h"

namespace bowshot {

const Format& CsvFormat();
const Format& TsvFormat();
std::vector<OptionGroup> CsvOptions();

}  // namespace bowshot

#pragma once

#include "core/options.h"

namespace bowshot {

// The options of the load modes, which all databases share.
OptionGroup LoadOptions();

}  // namespace bowshot

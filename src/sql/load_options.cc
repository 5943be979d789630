#include "sql/load_options.h"

namespace bowshot {

OptionGroup LoadOptions() { return {}; }

}  // namespace bowshot

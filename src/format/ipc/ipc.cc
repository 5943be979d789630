#include "format/ipc/ipc.h"

namespace bowshot {

const Format& IpcFormat() {
  static const Format format{};
  return format;
}

std::vector<OptionGroup> IpcOptions() { return {}; }

}  // namespace bowshot

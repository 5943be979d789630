#include "format/ipc/ipc.h"

#include "format/ipc/ipc_encoding.h"
#include "format/ipc/ipc_source.h"

namespace bowshot {

const Format& IpcFormat() {
  static const Format format{.name = "arrow",
                             .extensions = {".arrow", ".arrows", ".feather", ".ipc"},
                             .open = OpenIpcSource,
                             .encode = MakeIpcEncoding};
  return format;
}

std::vector<OptionGroup> IpcOptions() { return {}; }

}  // namespace bowshot

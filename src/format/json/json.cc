#include "format/json/json.h"

namespace bowshot {

const Format& JsonLinesFormat() {
  static const Format format{};
  return format;
}

const Format& JsonFormat() {
  static const Format format{};
  return format;
}

std::vector<OptionGroup> JsonOptions() { return {}; }

}  // namespace bowshot

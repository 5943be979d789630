#include "format/csv/csv.h"

namespace bowshot {

const Format& CsvFormat() {
  static const Format format{};
  return format;
}

const Format& TsvFormat() {
  static const Format format{};
  return format;
}

std::vector<OptionGroup> CsvOptions() { return {}; }

}  // namespace bowshot

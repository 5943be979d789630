#include "format/parquet/parquet.h"

namespace bowshot {

const Format& ParquetFormat() {
  static const Format format{};
  return format;
}

std::vector<OptionGroup> ParquetOptions() { return {}; }

}  // namespace bowshot

// CSV keeps the promises of every text format.

#include <string_view>

#include "format/csv/csv.h"
#include "text_format.h"

namespace bowshot {

void Fuzz(std::string_view input) {
  const uint8_t choice = TakeByte(input);
  Options::Values options;
  if ((choice & 1) != 0) options[(choice & 2) != 0 ? "no-header" : "header"] = "true";
  if ((choice & 4) != 0) options["escape"] = "\\";
  if ((choice & 8) != 0) options["pad-rows"] = "true";
  if ((choice & 16) != 0) options["date-order"] = "dmy";
  if ((choice & 32) != 0) options["null"] = "NA";
  FuzzFormat(CsvFormat(), input, std::move(options));
}

}  // namespace bowshot

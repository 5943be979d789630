#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "format/json/row_parser.h"

namespace bowshot {

class TextReader;

namespace json {

// The text around the start of a row, by which a file without lines is cut. The same text may also
// occur inside a row, so a cut is right only if the reader before it ends between two rows.
struct Seam {
  std::optional<size_t> FindRow(std::string_view text) const;

  std::string pattern;   // From the last byte of one row to the first colon of the next.
  size_t row_start = 0;  // In the pattern.
  bool in_array = false;
};

// How a file holds its rows.
struct Layout {
  // One on each line. Otherwise a StreamFinder finds them.
  bool lines = false;
  std::vector<std::string> path;
  std::optional<Seam> seam;
  ParserOptions parser;
};

// Completes `layout`, whose path is given, by what the file begins with and whatever its name.
// Fills `head` and consumes nothing.
arrow::Status DetectLayout(TextReader& head, Layout& layout);

}  // namespace json
}  // namespace bowshot

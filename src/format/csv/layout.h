#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "format/csv/csv_options.h"
#include "format/csv/dialect.h"
#include "format/text/text_file.h"

namespace bowshot::csv {

// The form of the table in a file.
struct Layout {
  Dialect dialect;
  // One for each field of a row, distinct and not empty. None if the file has no row.
  std::vector<std::string> names;
  // The later names were made up. Their columns are just trailing delimiters unless they have
  // values.
  size_t named = 0;
  size_t least_width = 0;
  int64_t begin = 0;  // The offset of the first row of values.
  // The writer quotes without need, so "" may be its way to write NULL.
  bool quotes_everything = false;
  bool skip_empty_rows = false;
};

// Finds out what the options leave open. Takes a reader at the top of the file, and leaves it at
// the first row of values.
arrow::Result<Layout> ReadLayout(const TextFile& file, const ReadOptions& options,
                                 TextReader& reader);

}  // namespace bowshot::csv

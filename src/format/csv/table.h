#pragma once

#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "format/csv/columns.h"
#include "format/csv/csv_options.h"
#include "format/csv/layout.h"
#include "format/text/text_file.h"

namespace bowshot::csv {

// All that is known of one file. Nothing changes it while it has readers.
struct Table {
  std::unique_ptr<TextFile> file;
  ReadOptions options;
  Layout layout;
  std::vector<Column> columns;
  std::shared_ptr<arrow::Schema> schema;  // Of the columns that are not hidden.
};

}  // namespace bowshot::csv

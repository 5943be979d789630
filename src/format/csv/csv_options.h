#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/options.h"
#include "format/csv/spelling.h"

namespace bowshot::csv {

struct WriteOptions {
  static OptionGroup Group();
  static arrow::Result<WriteOptions> Of(const Options& options, char usual_delimiter);

  char delimiter = ',';
  bool header = true;
  std::string null;
  bool spreadsheet = false;
};

// What is not given is found out from the file.
struct ReadOptions {
  static OptionGroup Group();
  static arrow::Result<ReadOptions> Of(const Options& options, char usual_delimiter);
  // For files that were written with `written`, of which nothing is left to find out.
  static ReadOptions Matching(const WriteOptions& written);

  char usual_delimiter = ',';
  std::optional<char> delimiter;
  std::optional<char> quote;  // 0 for none.
  char escape = 0;
  std::optional<bool> header;
  bool clean_header = false;
  std::optional<int64_t> skip_lines;
  std::optional<bool> skip_empty_rows;
  bool pad_rows = false;
  std::vector<std::string> nulls;  // None for the empty field.
  std::optional<Spelling> numbers;
  std::optional<Spelling> dates;
};

}  // namespace bowshot::csv

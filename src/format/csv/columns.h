#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/source.h"
#include "format/csv/column_guess.h"
#include "format/csv/csv_options.h"
#include "format/csv/fields.h"
#include "format/csv/layout.h"

namespace bowshot::csv {

// How one of the file's columns is read.
struct Column {
  size_t position = 0;
  std::string name;
  std::shared_ptr<arrow::DataType> declared;  // Null where the type is guessed.
  bool observed = true;                       // Its values decide its type or its spelling.
  bool verbatim = false;  // It stays text unless the user has named its spelling.
  bool unnamed = false;   // It may be just a trailing delimiter.

  // These follow from the values.
  std::shared_ptr<arrow::DataType> type;
  Spelling spelling = Spelling::kPlain;

  // Whether a value can turn up that the type was not guessed for.
  bool may_miss() const;
  // Whether it is only watched for values, and left out of the table.
  bool hidden() const;
};

// Returns the requested columns, in the file's order.
std::vector<Column> SelectColumns(const Layout& layout, const ReadOptions& options,
                                  const ReadRequest& request);

// The rule for a column of another type than text, or one that may turn out so.
NullRule NullsUnlessText(const Column& column, const Layout& layout, const ReadOptions& options);

struct Verdict {
  // A column that two spellings read differently, with nothing to choose between them.
  struct Ambiguity {
    int64_t offset;
    std::string message;
  };

  std::optional<Ambiguity> ambiguity;
  std::vector<std::string> notices;
};

// Sets each column's type and spelling from the guess at the same place. One column can settle
// how the others of the file are spelled.
Verdict DecideTypes(std::span<const ColumnGuess> guesses, const Layout& layout,
                    const ReadOptions& options, std::span<Column> columns);

}  // namespace bowshot::csv

#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::files {

struct FileSchema {
  std::string_view file;  // For messages.
  const arrow::Schema* schema = nullptr;
  bool from_text = false;  // Its types were made up from text, and others would do.
  bool untyped = false;    // Not even a number differs from a string, as it does in JSON.
};

struct Union {
  arrow::FieldVector fields;
  // Files of text are to be read again with these types declared, so that their spellings survive.
  arrow::FieldVector to_declare;
  // Columns that are floating-point in some files of text and exact numbers in others. They are
  // united as doubles, which holds only if every value fits.
  std::vector<std::string> maybe_doubles;
};

// Like Widen(), but JSON and text have no common type, at any depth.
std::shared_ptr<arrow::DataType> CommonType(const std::shared_ptr<arrow::DataType>& a,
                                            const std::shared_ptr<arrow::DataType>& b);

// Unites the columns by name, in the order of their first appearance, widening without loss. A
// column in `declared` takes that type if there is no other. Refuses if there is none.
arrow::Result<Union> Unite(std::span<const FileSchema> files, const arrow::FieldVector& declared);

// Returns for each of the `united` fields its index in `schema`, or -1.
std::vector<int> PositionsIn(const arrow::Schema& schema, const arrow::FieldVector& united);

}  // namespace bowshot::files

#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/file/read/listing.h"
#include "core/source.h"

namespace bowshot::files {

// The columns that the partition folders of a set of files stand for. Immutable.
class PathColumns {
 public:
  // `sample` is the schema of one of the files. A column that it has is not taken from the paths.
  static arrow::Result<PathColumns> Of(std::span<const ListedFile> files,
                                       const arrow::Schema& sample, const ReadRequest& request);

  // False only if no row of the file can satisfy the predicate.
  bool MayMatch(const Predicate& predicate, size_t file) const;

  // Puts the columns among those of the files, where they once stood or else at the end.
  void AddTo(arrow::FieldVector& fields) const;

  // Returns null if the paths have no such column.
  arrow::Result<std::shared_ptr<arrow::Scalar>> Value(const std::string& column, size_t file) const;

 private:
  arrow::FieldVector fields_;
  std::vector<int> positions_;
  arrow::ArrayVector values_;  // Each has a row for each file.
};

}  // namespace bowshot::files

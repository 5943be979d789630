#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/file/publication.h"
#include "connector/file/write/arrivals.h"

namespace bowshot::files {

inline constexpr std::string_view kStateFile = ".bowshot-state";

// What a target folder held when the run began.
class FolderContents {
 public:
  static arrow::Result<FolderContents> Of(const Place& folder, const Format& format);

  // The table: files of the target's format, in the folder itself or in partition folders.
  const std::vector<PublishedFile>& parts() const { return parts_; }
  // All other files that are not hidden.
  const std::vector<PublishedFile>& others() const { return others_; }
  bool has_state() const { return state_.has_value(); }

  // Returns the columns of the newest part, if its format stores their types.
  arrow::Result<arrow::FieldVector> StoredColumns(Context& context) const;
  // Returns the names of the partition folders of the newest part. There must be a part.
  std::vector<std::string> PartitionNames() const;

  // Returns nothing if there is no state for this key.
  arrow::Result<std::optional<Arrivals>> ReadState(const std::string& key) const;

  // These work the state out from the parts, in two steps, since rows are known by their hashes
  // only in the source's types. The first reads the key alone.
  arrow::Result<std::shared_ptr<arrow::Scalar>> FindWatermark(const std::string& key,
                                                              Context& context) const;
  arrow::Result<Arrivals> FindArrivals(const std::string& key,
                                       const std::shared_ptr<arrow::Scalar>& watermark,
                                       const arrow::Schema& schema, Context& context) const;

 private:
  const PublishedFile& NewestPart() const;

  Place folder_;
  const Format* format_ = nullptr;
  std::vector<PublishedFile> parts_;
  std::vector<PublishedFile> others_;
  std::optional<Entry> state_;
};

}  // namespace bowshot::files

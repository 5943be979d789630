#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/file/store/posix.h"

namespace bowshot::files {

// $TMPDIR, or /tmp.
std::string TemporaryFolder();

// Creates a file without a name, which is gone when its last descriptor closes.
arrow::Result<Descriptor> CreateNamelessFile(const std::string& folder);

// Bytes set aside on disk, in a nameless file that is made on first use. Space is used again
// once it is freed, so the file grows no larger than what is held at one time needs. Thread-safe.
class Scratch {
 public:
  struct Extent {
    int64_t offset = 0;
    int64_t size = 0;
  };

  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}

  arrow::Result<Extent> Put(std::string_view bytes);
  // Reads an extent, or any part of one, into `out`.
  arrow::Status Read(Extent extent, uint8_t* out) const;
  void Free(Extent extent);
  // Reads an extent and frees it.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Take(Extent extent);

 private:
  arrow::Result<Extent> Reserve(int64_t size);

  const std::string folder_;
  std::mutex mutex_;
  Descriptor file_;
  int64_t end_ = 0;
  std::multimap<int64_t, int64_t> free_;  // The offsets of unused slots, by their capacity.
};

}  // namespace bowshot::files

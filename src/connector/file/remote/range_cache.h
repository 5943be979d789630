#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <arrow/result.h>

#include "connector/file/store/scratch.h"
#include "format/format.h"

namespace bowshot::files {

// Keeps what was fetched of remote files on the local disk, so that no byte need be fetched twice:
// not a footer or sample that is read before the rows, nor the line that two splits share.
// The first and last bytes of files are kept to a limit of their own, and longer. Thread-safe.
class RangeCache : public std::enable_shared_from_this<RangeCache> {
 public:
  RangeCache();

  // Fills `out` with a range that lies within the file. Thread-safe.
  using Fetch = std::function<arrow::Status(int64_t start, int64_t size, uint8_t* out)>;

  // Returns a remote file that is read through the cache.
  InputFile Input(const std::string& name, int64_t size, Fetch fetch);

 private:
  struct Range;
  class File;
  class Reader;

  // The oldest ranges leave first.
  struct Shelf {
    int64_t capacity;
    int64_t bytes = 0;
    std::deque<std::shared_ptr<Range>> ranges;
  };

  void Keep(const std::shared_ptr<Range>& range, const uint8_t* bytes, bool at_an_end);

  Scratch scratch_;
  std::mutex mutex_;
  Shelf ends_;
  Shelf middles_;
};

}  // namespace bowshot::files

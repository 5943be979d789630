#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

#include "format/format.h"

namespace bowshot {

// The stored bytes of a file, read so that none is fetched twice from a remote store: neither the
// head, which is sampled first, nor the seam that two neighbouring splits both look at.
// Thread-safe.
class FileBytes {
 public:
  struct Piece {
    int64_t offset = 0;
    std::shared_ptr<arrow::Buffer> bytes;  // Null for no piece.
  };

  static constexpr int64_t kHeadBytes = 1 << 20;
  static constexpr int64_t kSeamBytes = 64 << 10;

  explicit FileBytes(InputFile file) : file_(std::move(file)) {}

  const InputFile& file() const { return file_; }

  // Each is shorter at the end of the file. A seam is kept from the first call to the second.
  arrow::Result<Piece> Read(int64_t offset, int64_t size) const;
  arrow::Result<Piece> Seam(int64_t offset);

  // Streams the bytes from `begin` to `end`, taking from `at_hand` what it can.
  arrow::Result<std::shared_ptr<arrow::io::InputStream>> Stream(int64_t begin, int64_t end,
                                                                std::vector<Piece> at_hand);

 private:
  struct Kept {
    std::mutex mutex;
    Piece piece;
  };

  arrow::Result<Piece> ReadOnce(Kept& kept, int64_t offset, int64_t size) const;

  const InputFile file_;
  Kept head_;
  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<Kept>> seams_;
};

}  // namespace bowshot

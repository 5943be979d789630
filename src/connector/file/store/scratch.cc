#include "connector/file/store/scratch.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>

#include <arrow/buffer.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"

namespace bowshot::files {
namespace {

// Slots come in whole pages, and in four sizes for each power of two, so that a freed one soon
// finds another use. What an extent leaves of its slot is a hole in the file.
int64_t Capacity(int64_t size) {
  constexpr int64_t kPage = 4096;
  const int64_t step = std::max<int64_t>(kPage, std::bit_floor(static_cast<uint64_t>(size)) / 4);
  return (size + step - 1) / step * step;
}

}  // namespace

std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

arrow::Result<Descriptor> CreateNamelessFile(const std::string& folder) {
  std::string path = JoinPath(folder, ".bowshot-scratch-XXXXXX");
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) return SystemError("cannot create a temporary file in " + folder);
  unlink(path.c_str());
  return file;
}

arrow::Result<Scratch::Extent> Scratch::Put(std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(const Extent extent, Reserve(std::ssize(bytes)));
  ARROW_RETURN_NOT_OK(WriteAt(file_.get(), extent.offset, bytes, "a temporary file in " + folder_));
  return extent;
}

arrow::Result<Scratch::Extent> Scratch::Reserve(int64_t size) {
  const std::lock_guard lock(mutex_);
  if (!file_) {
    ARROW_ASSIGN_OR_RAISE(file_, CreateNamelessFile(folder_));
  }
  if (const auto slot = free_.extract(Capacity(size))) return Extent{slot.mapped(), size};
  return Extent{std::exchange(end_, end_ + Capacity(size)), size};
}

arrow::Status Scratch::Read(Extent extent, uint8_t* out) const {
  for (int64_t done = 0; done < extent.size;) {
    const ssize_t got = pread(file_.get(), out + done, extent.size - done, extent.offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return SystemError("cannot read a temporary file in " + folder_);
    done += got;
  }
  return arrow::Status::OK();
}

void Scratch::Free(Extent extent) {
  const std::lock_guard lock(mutex_);
  free_.emplace(Capacity(extent.size), extent.offset);
}

arrow::Result<std::shared_ptr<arrow::Buffer>> Scratch::Take(Extent extent) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(extent.size));
  ARROW_RETURN_NOT_OK(Read(extent, bytes->mutable_data()));
  Free(extent);
  return bytes;
}

}  // namespace bowshot::files

#include "connector/file/store/disk_output.h"

#include <fcntl.h>

namespace bowshot::files {
namespace {

constexpr int64_t kGatherBytes = 64 << 10;
constexpr int64_t kWritebackBytes = 4 << 20;

}  // namespace

arrow::Status DiskOutput::Write(const void* data, int64_t size) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (std::ssize(gathered_) + size > kGatherBytes) ARROW_RETURN_NOT_OK(WriteGathered());
  if (size > kGatherBytes) return WriteThrough(bytes);
  gathered_ += bytes;
  return arrow::Status::OK();
}

arrow::Status DiskOutput::Close() {
  ARROW_RETURN_NOT_OK(WriteGathered());
  if (file_) sync_file_range(file_.get(), written_back_, 0, SYNC_FILE_RANGE_WRITE);
  file_ = Descriptor();
  return arrow::Status::OK();
}

arrow::Status DiskOutput::WriteThrough(std::string_view bytes) {
  ARROW_RETURN_NOT_OK(WriteAt(file_.get(), written_, bytes, name_));
  written_ += std::ssize(bytes);
  if (written_ - written_back_ >= kWritebackBytes) StartWriteback();
  return arrow::Status::OK();
}

arrow::Status DiskOutput::WriteGathered() {
  ARROW_RETURN_NOT_OK(WriteThrough(gathered_));
  gathered_.clear();
  return arrow::Status::OK();
}

// Stops short of the end, since a write to a page that is on its way to the disk may have to wait.
// Only a hint: an error comes back from the sync.
void DiskOutput::StartWriteback() {
  const int64_t end = written_ / kWritebackBytes * kWritebackBytes;
  sync_file_range(file_.get(), written_back_, end - written_back_, SYNC_FILE_RANGE_WRITE);
  written_back_ = end;
}

}  // namespace bowshot::files

#include "connector/file/remote/range_cache.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

namespace bowshot::files {
namespace {

// Below this, a second request costs more than the rest of the file.
constexpr int64_t kFetchedWhole = 256 << 10;

}  // namespace

struct RangeCache::Range {
  Range(Scratch& scratch, int64_t start, int64_t end) : scratch(scratch), start(start), end(end) {}
  ~Range() {
    if (extent) scratch.Free(*extent);
  }

  Scratch& scratch;
  const int64_t start;
  const int64_t end;
  std::mutex fetching;  // Held until `extent` is settled.
  std::optional<Scratch::Extent> extent;
};

// What all readers of one file share.
class RangeCache::File {
 public:
  File(std::shared_ptr<RangeCache> cache, int64_t size, Fetch fetch)
      : cache_(std::move(cache)), size_(size), fetch_(std::move(fetch)) {}

  int64_t size() const { return size_; }

  arrow::Status Read(int64_t start, int64_t end, uint8_t* out) {
    while (start < end) {
      std::unique_lock<std::mutex> fetching;
      const std::shared_ptr<Range> range = FindOrClaim(start, end, fetching);
      const int64_t size = std::min(end, range->end) - start;
      const bool claimed = fetching.owns_lock();
      // The lock must be released before the range can go.
      const std::unique_lock held =
          claimed ? std::move(fetching) : std::unique_lock(range->fetching);
      if (range->extent) {
        ARROW_RETURN_NOT_OK(
            range->scratch.Read({range->extent->offset + start - range->start, size}, out));
      } else {
        ARROW_RETURN_NOT_OK(fetch_(start, size, out));
        if (claimed) cache_->Keep(range, out, start == 0 || range->end == size_);
      }
      start += size;
      out += size;
    }
    return arrow::Status::OK();
  }

 private:
  // Returns the range that holds `start`. If there is none, it begins one there, which ends at
  // `end` or at the next, and locks it.
  std::shared_ptr<Range> FindOrClaim(int64_t start, int64_t end,
                                     std::unique_lock<std::mutex>& fetching) {
    const std::lock_guard lock(mutex_);
    auto next = ranges_.upper_bound(start);
    while (next != ranges_.begin()) {
      auto before = std::prev(next)->second.lock();
      if (before && before->end > start) return before;
      if (before) break;
      ranges_.erase(std::prev(next));
    }
    while (next != ranges_.end() && next->second.expired()) next = ranges_.erase(next);
    if (next != ranges_.end()) end = std::min(end, next->first);
    auto range = std::make_shared<Range>(cache_->scratch_, start, end);
    fetching = std::unique_lock(range->fetching, std::try_to_lock);
    ranges_.emplace(start, range);
    return range;
  }

  const std::shared_ptr<RangeCache> cache_;
  const int64_t size_;
  const Fetch fetch_;
  std::mutex mutex_;
  std::map<int64_t, std::weak_ptr<Range>> ranges_;  // By their start. No two overlap.
};

class RangeCache::Reader final : public arrow::io::RandomAccessFile {
 public:
  explicit Reader(std::shared_ptr<File> file) : file_(std::move(file)), size_(file_->size()) {}

  arrow::Result<int64_t> ReadAt(int64_t start, int64_t size, bool allow_short_read,
                                void* out) override {
    const int64_t there = BytesThere(start, size);
    if (start < 0 || size < 0 || (there < size && !allow_short_read)) {
      return arrow::Status::IOError("a read goes past the end of the file");
    }
    if (size_ > kFetchedWhole || there == size_ || there == 0) {
      ARROW_RETURN_NOT_OK(file_->Read(start, start + there, static_cast<uint8_t*>(out)));
      return there;
    }
    std::vector<uint8_t> whole(size_);
    ARROW_RETURN_NOT_OK(file_->Read(0, size_, whole.data()));
    std::copy_n(whole.data() + start, there, static_cast<uint8_t*>(out));
    return there;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t start, int64_t size,
                                                       bool allow_short_read) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr bytes, arrow::AllocateBuffer(BytesThere(start, size)));
    ARROW_RETURN_NOT_OK(ReadAt(start, size, allow_short_read, bytes->mutable_data()));
    return bytes;
  }

  arrow::Result<int64_t> ReadAt(int64_t start, int64_t size, void* out) override {
    return ReadAt(start, size, true, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t start, int64_t size) override {
    return ReadAt(start, size, true);
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    return ReadAt(Advance(size), size, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    return ReadAt(Advance(size), size);
  }

  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  int64_t BytesThere(int64_t start, int64_t size) const {
    return start < 0 ? 0 : std::max<int64_t>(0, std::min(size, size_ - start));
  }

  int64_t Advance(int64_t size) {
    return std::exchange(position_, position_ + BytesThere(position_, size));
  }

  const std::shared_ptr<File> file_;
  const int64_t size_;
  int64_t position_ = 0;
};

RangeCache::RangeCache()
    : scratch_(TemporaryFolder()), ends_{int64_t{2} << 30}, middles_{int64_t{256} << 20} {}

InputFile RangeCache::Input(const std::string& name, int64_t size, Fetch fetch) {
  const auto file = std::make_shared<File>(shared_from_this(), size, std::move(fetch));
  return {.name = name, .size = size, .remote = true, .open = [file] {
            return std::make_shared<Reader>(file);
          }};
}

void RangeCache::Keep(const std::shared_ptr<Range>& range, const uint8_t* bytes, bool at_an_end) {
  const int64_t size = range->end - range->start;
  // Without room on the disk, some bytes are merely fetched again.
  const auto extent =
      scratch_.Put({reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
  if (!extent.ok()) return;
  range->extent = *extent;

  const std::lock_guard lock(mutex_);
  Shelf& shelf = at_an_end ? ends_ : middles_;
  shelf.ranges.push_back(range);
  for (shelf.bytes += size; shelf.bytes > shelf.capacity; shelf.ranges.pop_front()) {
    shelf.bytes -= shelf.ranges.front()->end - shelf.ranges.front()->start;
  }
}

}  // namespace bowshot::files

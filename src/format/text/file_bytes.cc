#include "format/text/file_bytes.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "format/text/read_only_stream.h"

namespace bowshot {
namespace {

using Piece = FileBytes::Piece;

constexpr int64_t kRequestBytes = 8 << 20;

int64_t EndOf(const Piece& piece) { return piece.offset + (piece.bytes ? piece.bytes->size() : 0); }

arrow::Status CheckSize(int64_t read, int64_t expected) {
  if (read == expected) return arrow::Status::OK();
  return arrow::Status::IOError("the file became shorter while it was read");
}

arrow::Result<Piece> Fetch(arrow::io::RandomAccessFile& file, int64_t offset, int64_t size) {
  ARROW_ASSIGN_OR_RAISE(auto bytes, file.ReadAt(offset, size));
  ARROW_RETURN_NOT_OK(CheckSize(bytes->size(), size));
  return Piece{offset, std::move(bytes)};
}

class RangeStream final : public ReadOnlyStream {
 public:
  RangeStream(const InputFile& file, int64_t begin, int64_t end, std::vector<Piece> at_hand)
      : file_(file), position_(begin), end_(end), at_hand_(std::move(at_hand)) {}

 private:
  arrow::Result<int64_t> ReadSome(int64_t size, char* out) override {
    if (position_ >= end_) return 0;
    int64_t gap_end = end_;
    for (const Piece& piece : at_hand_) {
      if (piece.offset <= position_ && position_ < EndOf(piece)) return Copy(piece, size, out);
      if (piece.bytes && piece.offset > position_) gap_end = std::min(gap_end, piece.offset);
    }
    if (position_ < EndOf(fetched_)) return Copy(fetched_, size, out);

    if (opened_ == nullptr) {
      ARROW_ASSIGN_OR_RAISE(opened_, file_.open());
    }
    if (file_.remote) {
      fetched_ = {};
      const int64_t request = std::min(gap_end - position_, kRequestBytes);
      ARROW_ASSIGN_OR_RAISE(fetched_, Fetch(*opened_, position_, request));
      return Copy(fetched_, size, out);
    }
    size = std::min(size, gap_end - position_);
    ARROW_ASSIGN_OR_RAISE(const int64_t read, opened_->ReadAt(position_, size, out));
    ARROW_RETURN_NOT_OK(CheckSize(read, size));
    position_ += size;
    return size;
  }

  int64_t Copy(const Piece& piece, int64_t size, char* out) {
    size = std::min(size, std::min(EndOf(piece), end_) - position_);
    std::memcpy(out, piece.bytes->data() + (position_ - piece.offset), size);
    position_ += size;
    return size;
  }

  const InputFile& file_;
  int64_t position_;
  const int64_t end_;
  const std::vector<Piece> at_hand_;
  std::shared_ptr<arrow::io::RandomAccessFile> opened_;
  Piece fetched_;
};

}  // namespace

arrow::Result<Piece> FileBytes::Read(int64_t offset, int64_t size) const {
  ARROW_ASSIGN_OR_RAISE(const auto opened, file_.open());
  return Fetch(*opened, offset, std::clamp<int64_t>(file_.size - offset, 0, size));
}

arrow::Result<Piece> FileBytes::ReadOnce(Kept& kept, int64_t offset, int64_t size) const {
  const std::lock_guard lock(kept.mutex);
  if (kept.piece.bytes == nullptr) {
    ARROW_ASSIGN_OR_RAISE(kept.piece, Read(offset, size));
  }
  return kept.piece;
}

arrow::Result<Piece> FileBytes::Seam(int64_t offset) {
  std::shared_ptr<Kept> kept;
  {
    const std::lock_guard lock(mutex_);
    if (auto node = seams_.extract(offset)) {
      kept = std::move(node.mapped());
    } else {
      kept = seams_[offset] = std::make_shared<Kept>();
    }
  }
  return ReadOnce(*kept, offset, kSeamBytes);
}

arrow::Result<std::shared_ptr<arrow::io::InputStream>> FileBytes::Stream(
    int64_t begin, int64_t end, std::vector<Piece> at_hand) {
  end = std::min(end, file_.size);
  if (file_.remote && begin < std::min(end, kHeadBytes)) {
    ARROW_ASSIGN_OR_RAISE(at_hand.emplace_back(), ReadOnce(head_, 0, kHeadBytes));
  }
  return std::make_shared<RangeStream>(file_, begin, end, std::move(at_hand));
}

}  // namespace bowshot

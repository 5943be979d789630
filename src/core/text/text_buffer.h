#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace bowshot {

// Copies in pieces of a fixed size, which for short texts is far faster than memcpy(). Touches up
// to 32 bytes after both ranges. Returns the end of the copy.
inline char* CopyLoosely(const char* from, size_t size, char* to) {
  constexpr size_t kPiece = 32;
  std::memcpy(to, from, kPiece);
  for (size_t done = kPiece; done < size; done += kPiece)
    std::memcpy(to + done, from + done, kPiece);
  return to + size;
}

// Growing bytes that are written in place, without the zeroing and the terminator of std::string.
class TextBuffer {
 public:
  // So many bytes past the reserved ones may be read and written too, which lets short values be
  // moved in whole words.
  static constexpr size_t kSlack = 64;

  TextBuffer() = default;
  TextBuffer(TextBuffer&& other) noexcept { swap(other); }
  TextBuffer& operator=(TextBuffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~TextBuffer() { std::free(begin_); }

  // Returns room for `bytes` more at the end. Commit() says where the writing stopped.
  char* Reserve(size_t bytes) {
    if (static_cast<size_t>(limit_ - end_) <= bytes) [[unlikely]] {
      Grow(bytes);
    }
    return end_;
  }
  void Commit(char* end) { end_ = end; }

  void Append(std::string_view text) {
    char* out = Reserve(text.size());
    if (!text.empty()) std::memcpy(out, text.data(), text.size());
    end_ = out + text.size();
  }
  void Append(char c) {
    char* out = Reserve(1);
    *out = c;
    end_ = out + 1;
  }

  void Truncate(size_t size) { end_ = begin_ + size; }
  void clear() { end_ = begin_; }

  char* data() { return begin_; }
  const char* data() const { return begin_; }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return end_ == begin_; }
  std::string_view view() const { return {begin_, size()}; }

  void swap(TextBuffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

 private:
  void Grow(size_t bytes);

  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace bowshot

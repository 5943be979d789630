#include "core/text/text_buffer.h"

#include <algorithm>
#include <new>

namespace bowshot {

void TextBuffer::Grow(size_t bytes) {
  const size_t used = size();
  const size_t capacity = std::max<size_t>(used + bytes + 1, (limit_ - begin_) * 3 / 2);
  char* grown = static_cast<char*>(std::realloc(begin_, capacity + kSlack));
  if (grown == nullptr) throw std::bad_alloc();
  begin_ = grown;
  end_ = grown + used;
  limit_ = grown + capacity;
}

}  // namespace bowshot

#include "format/text/decoding.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include "core/error.h"
#include "core/text/text_buffer.h"
#include "format/text/read_only_stream.h"

namespace bowshot {
namespace {

using Stream = std::shared_ptr<arrow::io::InputStream>;

class Utf8Stream final : public ReadOnlyStream {
 public:
  Utf8Stream(Stream encoded, iconv_t converter)
      : encoded_(std::move(encoded)), converter_(converter) {}
  ~Utf8Stream() override { iconv_close(converter_); }

 private:
  static constexpr size_t kChunkBytes = 64 << 10;

  arrow::Result<int64_t> ReadSome(int64_t size, char* out) override {
    while (unread_.empty() && !ended_) ARROW_RETURN_NOT_OK(Convert());
    const size_t copied = unread_.copy(out, size);
    unread_.remove_prefix(copied);
    return copied;
  }

  arrow::Status Convert() {
    const size_t kept = input_.size();
    input_.resize(kChunkBytes);
    ARROW_ASSIGN_OR_RAISE(const int64_t read, encoded_->Read(kChunkBytes - kept, &input_[kept]));
    input_.resize(kept + read);

    char* in = input_.data();
    size_t in_left = input_.size();
    size_t out_left = 4 * kChunkBytes;
    char* const begin = output_.Reserve(out_left + 1);
    char* out = begin;
    // Without input, this call hands over a letter that was waiting for its accent.
    const size_t result =
        iconv(converter_, in_left == 0 ? nullptr : &in, &in_left, &out, &out_left);
    const bool cut_short = errno == EINVAL && read == 0;
    if (result == static_cast<size_t>(-1) && (errno == EILSEQ || cut_short)) {
      return arrow::Status::Invalid("the text is not in the encoding that --encoding names");
    }
    ended_ = input_.empty();
    input_.erase(0, input_.size() - in_left);
    unread_ = {begin, out};
    return arrow::Status::OK();
  }

  const Stream encoded_;
  iconv_t converter_;
  std::string input_;
  TextBuffer output_;
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace

arrow::Result<Stream> Decode(Stream stored, arrow::Compression::type compression,
                             const std::optional<std::string>& encoding) {
  if (compression != arrow::Compression::UNCOMPRESSED) {
    ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(compression));
    ARROW_ASSIGN_OR_RAISE(stored, arrow::io::CompressedInputStream::Make(codec.get(), stored));
  }
  if (!encoding) return stored;
  // A suffix such as //IGNORE would have iconv drop or replace letters.
  const bool plain_name = !encoding->empty() && encoding->find('/') == std::string::npos;
  iconv_t converter = plain_name ? iconv_open("UTF-8", encoding->c_str()) : nullptr;
  if (!plain_name || reinterpret_cast<intptr_t>(converter) == -1) {
    return UsageError("--encoding " + *encoding + " is not known. `iconv -l` lists the names");
  }
  return std::make_shared<Utf8Stream>(std::move(stored), converter);
}

}  // namespace bowshot

#include "format/text/text_encoding.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>

#include "core/context.h"
#include "core/types.h"
#include "format/codec_choice.h"

namespace bowshot {
namespace {

using Codec = arrow::util::Codec;

// Appends one gzip member or zstd frame, or the text itself without a codec.
arrow::Status AppendPacked(Codec* codec, std::string_view text, TextBuffer& out) {
  if (codec == nullptr) {
    out.Append(text);
    return arrow::Status::OK();
  }
  const auto* in = reinterpret_cast<const uint8_t*>(text.data());
  const int64_t room = codec->MaxCompressedLen(std::ssize(text), in);
  char* const packed = out.Reserve(room);
  ARROW_ASSIGN_OR_RAISE(const int64_t size, codec->Compress(std::ssize(text), in, room,
                                                            reinterpret_cast<uint8_t*>(packed)));
  out.Commit(packed + size);
  return arrow::Status::OK();
}

class TextBlock final : public BlockEncoder {
 public:
  TextBlock(const TextLayout& layout, std::unique_ptr<Codec> codec, int64_t memory)
      : between_(layout.between),
        printer_(layout.new_printer()),
        codec_(std::move(codec)),
        limit_(std::clamp<int64_t>(memory / 4, 1, kBlockBytes)),
        ratio_(codec_ ? 0.5 : 1) {}

  arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    if (full()) return 0;
    // A printer may prepare for all of a batch, so a block takes it whole if it can.
    ARROW_RETURN_NOT_OK(printer_->Start(*batch));
    int64_t done = 0;
    while (done < batch->num_rows() && text_.size() < 4 * limit_) {
      const int64_t count = std::min(kRowsAtOnce, batch->num_rows() - done);
      if (!text_.empty()) text_.Append(between_);
      ARROW_RETURN_NOT_OK(printer_->Print(done, count, text_));
      done += count;
    }
    return done;
  }

  bool full() const override { return text_.size() >= limit_; }

  int64_t bytes() const override {
    return sealed_ ? sealed_->size()
                   : static_cast<int64_t>(static_cast<double>(text_.size()) * ratio_);
  }

  arrow::Status Seal() override {
    if (codec_) {
      packed_.clear();
      ARROW_RETURN_NOT_OK(AppendPacked(codec_.get(), text_.view(), packed_));
      ratio_ = static_cast<double>(packed_.size()) / static_cast<double>(text_.size());
    }
    sealed_ = std::make_shared<arrow::Buffer>((codec_ ? packed_ : text_).view());
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::Buffer> TakeSealed() override {
    text_.clear();
    return std::move(sealed_);
  }

  void PutSealed(std::shared_ptr<arrow::Buffer> bytes) override { sealed_ = std::move(bytes); }

 private:
  static constexpr int64_t kRowsAtOnce = 256;
  // Text gains nothing from large blocks. A small one is compressed and written from the cache.
  static constexpr int64_t kBlockBytes = 1 << 20;

  const std::string_view between_;
  const std::unique_ptr<RowPrinter> printer_;
  const std::unique_ptr<Codec> codec_;
  const size_t limit_;
  double ratio_;  // Of the last block's size in the file to that of its text.
  TextBuffer text_;
  TextBuffer packed_;
  std::shared_ptr<arrow::Buffer> sealed_;
};

// The parts of a TextLayout as they stand in the file.
struct Fixtures {
  TextBuffer head;
  TextBuffer between;
  TextBuffer tail;
};

class TextWriter final : public FileWriter {
 public:
  TextWriter(const Fixtures& fixtures, std::shared_ptr<arrow::io::OutputStream> stream)
      : fixtures_(fixtures), stream_(std::move(stream)) {}

  arrow::Status Append(BlockEncoder& block) override {
    ARROW_RETURN_NOT_OK(Write(std::exchange(begun_, true) ? fixtures_.between : fixtures_.head));
    // As a view, so that a stream that keeps what it is given takes a copy.
    return stream_->Write(std::string_view(*block.TakeSealed()));
  }

  arrow::Status Finish() override {
    if (!begun_) ARROW_RETURN_NOT_OK(Write(fixtures_.head));
    return Write(fixtures_.tail);
  }

 private:
  arrow::Status Write(const TextBuffer& bytes) {
    return bytes.empty() ? arrow::Status::OK() : stream_->Write(bytes.view());
  }

  const Fixtures& fixtures_;
  const std::shared_ptr<arrow::io::OutputStream> stream_;
  bool begun_ = false;
};

class TextEncoding final : public FileEncoding {
 public:
  TextEncoding(TextLayout layout, const EncodingRequest& request, int level)
      : layout_(std::move(layout)), compression_(request.compression), level_(level) {
    arrow::FieldVector fields;
    for (const auto& field : request.offered->fields()) {
      fields.push_back(field->WithType(PlainType(field->type())));
    }
    schema_ = arrow::schema(std::move(fields));
  }

  arrow::Status PackFixtures() {
    ARROW_ASSIGN_OR_RAISE(const auto codec, NewCodec());
    // Even an empty head is packed, or a file without rows would not be valid gzip.
    ARROW_RETURN_NOT_OK(AppendPacked(codec.get(), layout_.head, fixtures_.head));
    if (!layout_.between.empty()) {
      ARROW_RETURN_NOT_OK(AppendPacked(codec.get(), layout_.between, fixtures_.between));
    }
    if (layout_.tail.empty()) return arrow::Status::OK();
    return AppendPacked(codec.get(), layout_.tail, fixtures_.tail);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  std::vector<std::string> type_names() const override {
    std::vector<std::string> names;
    for (const auto& field : schema_->fields()) {
      names.push_back(layout_.type_name ? layout_.type_name(*field->type()) : "text");
    }
    return names;
  }

  arrow::Result<std::unique_ptr<BlockEncoder>> NewEncoder(int64_t memory) const override {
    ARROW_ASSIGN_OR_RAISE(auto codec, NewCodec());
    return std::make_unique<TextBlock>(layout_, std::move(codec), memory);
  }

  arrow::Result<std::unique_ptr<FileWriter>> NewFile(
      std::shared_ptr<arrow::io::OutputStream> stream) const override {
    return std::make_unique<TextWriter>(fixtures_, std::move(stream));
  }

 private:
  // Returns null for no compression.
  arrow::Result<std::unique_ptr<Codec>> NewCodec() const {
    return Codec::Create(compression_, level_);
  }

  const TextLayout layout_;
  const arrow::Compression::type compression_;
  const int level_;
  std::shared_ptr<arrow::Schema> schema_;
  Fixtures fixtures_;
};

arrow::Result<int> CompressionLevel(arrow::Compression::type compression, const Options& options) {
  if (compression == arrow::Compression::UNCOMPRESSED) return Codec::UseDefaultCompressionLevel();
  // The defaults of the gzip and zstd commands. Arrow's for gzip is 9, which is very slow.
  const int64_t level =
      options.Number(kCompressionLevel).value_or(compression == arrow::Compression::GZIP ? 6 : 3);
  ARROW_RETURN_NOT_OK(CheckCodecLevel(compression, level));
  return static_cast<int>(level);
}

}  // namespace

arrow::Result<std::unique_ptr<FileEncoding>> MakeTextEncoding(TextLayout layout,
                                                              const EncodingRequest& request,
                                                              Context& context) {
  ARROW_ASSIGN_OR_RAISE(const int level, CompressionLevel(request.compression, context.options()));
  auto encoding = std::make_unique<TextEncoding>(std::move(layout), request, level);
  ARROW_RETURN_NOT_OK(encoding->PackFixtures());
  return encoding;
}

}  // namespace bowshot

#include "format/text/text_encoding.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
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
        memory_(memory) {}

  arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_RETURN_NOT_OK(printer_->Start(*batch));
    int64_t done = 0;
    while (done < batch->num_rows() && !full()) {
      const int64_t count = std::min(kRowsAtOnce, batch->num_rows() - done);
      TextBuffer& out = codec_ ? unpacked_ : block_;
      if (!empty()) out.Append(between_);
      ARROW_RETURN_NOT_OK(printer_->Print(done, count, out));
      done += count;
      if (unpacked_.size() >= kMemberBytes) ARROW_RETURN_NOT_OK(Pack());
    }
    return done;
  }

  bool full() const override {
    return !empty() && std::cmp_greater_equal(block_.size() + unpacked_.size(), memory_);
  }

  int64_t bytes() const override {
    return static_cast<int64_t>(block_.size()) +
           static_cast<int64_t>(static_cast<double>(unpacked_.size()) * ratio_);
  }

  arrow::Status Seal() override { return unpacked_.empty() ? arrow::Status::OK() : Pack(); }

  std::shared_ptr<arrow::Buffer> TakeSealed() override {
    auto sealed = std::make_shared<arrow::Buffer>(block_.view());
    block_.clear();
    return sealed;
  }

  void PutSealed(std::shared_ptr<arrow::Buffer> bytes) override {
    block_.Append(std::string_view(*bytes));
  }

 private:
  static constexpr int64_t kRowsAtOnce = 256;
  // Text is compressed while it is still in the cache.
  static constexpr size_t kMemberBytes = 2 << 20;

  bool empty() const { return block_.empty() && unpacked_.empty(); }

  arrow::Status Pack() {
    const size_t before = block_.size();
    ARROW_RETURN_NOT_OK(AppendPacked(codec_.get(), unpacked_.view(), block_));
    ratio_ = static_cast<double>(block_.size() - before) / static_cast<double>(unpacked_.size());
    unpacked_.clear();
    return arrow::Status::OK();
  }

  const std::string_view between_;
  const std::unique_ptr<RowPrinter> printer_;
  const std::unique_ptr<Codec> codec_;
  const int64_t memory_;
  TextBuffer unpacked_;
  TextBuffer block_;
  double ratio_ = 0.5;  // Of the last member's size to its text's.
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

#include "format/parquet/write/compressor.h"

#include <utility>

#include <arrow/util/compression.h>
#include <zstd.h>

#include "format/parquet/codec/bit_pack.h"

namespace bowshot::parquet_format {
namespace {

using arrow::util::Codec;

// Appends to `out`.
void CompressWith(Codec& codec, ByteSpan in, Bytes& out) {
  const int64_t room = codec.MaxCompressedLen(std::ssize(in), in.data());
  uint8_t* start = out.Reserve(room);
  out.SetEnd(start + OrThrow(codec.Compress(std::ssize(in), in.data(), room, start)));
}

// For the codecs that take one piece, and for none.
class JoiningCompressor : public Compressor {
 public:
  JoiningCompressor(std::unique_ptr<Codec> codec, arrow::MemoryPool* pool)
      : codec_(std::move(codec)), joined_(pool), out_(pool) {}

  ByteSpan Compress(ByteSpan head, ByteSpan tail) override {
    if (!tail.empty()) {
      std::ranges::copy(tail,
                        std::ranges::copy(head, joined_.Reset(head.size() + tail.size())).out);
      head = joined_.span();
    }
    if (!codec_) return head;
    out_.Truncate(0);
    CompressWith(*codec_, head, out_);
    return out_.span();
  }

 private:
  const std::unique_ptr<Codec> codec_;
  Bytes joined_;
  Bytes out_;
};

// Snappy's output is a length and then literals and copies, so two outputs join under one length.
class SnappyCompressor : public Compressor {
 public:
  SnappyCompressor(std::unique_ptr<Codec> codec, arrow::MemoryPool* pool)
      : codec_(std::move(codec)), head_(pool), out_(pool) {}

  ByteSpan Compress(ByteSpan head, ByteSpan tail) override {
    head_.Truncate(0);
    CompressWith(*codec_, head, head_);
    if (tail.empty()) return head_.span();
    // The tail is the larger part. It stays where it is compressed, and the rest is put before it.
    uint8_t length[kLongestVarint];
    uint8_t* length_end = PutVarint(head.size() + tail.size(), length);
    const int64_t room = kLongestVarint + head_.size();
    out_.Reset(room);
    CompressWith(*codec_, tail, out_);
    const ByteSpan head_elements = Elements(head_.span());
    uint8_t* start = out_.end() - Elements(out_.span().subspan(room)).size();
    start = std::copy_backward(head_elements.begin(), head_elements.end(), start);
    return {std::copy_backward(+length, length_end, start), out_.end()};
  }

 private:
  static ByteSpan Elements(ByteSpan compressed) {
    TakeVarint(compressed);
    return compressed;
  }

  const std::unique_ptr<Codec> codec_;
  Bytes head_;
  Bytes out_;
};

// Writes one frame for each page, from one context.
class ZstdCompressor : public Compressor {
 public:
  ZstdCompressor(std::optional<int> level, arrow::MemoryPool* pool) : out_(pool) {
    if (!context_) throw std::bad_alloc();
    Set(ZSTD_c_compressionLevel, level.value_or(1));
    if (level) return;
    // With twice the table, level 1 gains on text half of what level 3 does, for 5% more time.
    Set(ZSTD_c_hashLog, 15);
    Set(ZSTD_c_windowLog, 20);
  }

  ByteSpan Compress(ByteSpan head, ByteSpan tail) override {
    const size_t room = ZSTD_compressBound(head.size()) + ZSTD_compressBound(tail.size());
    ZSTD_outBuffer out{out_.Reset(static_cast<int64_t>(room)), room, 0};
    Check(ZSTD_CCtx_setPledgedSrcSize(context_.get(), head.size() + tail.size()));
    if (!tail.empty()) Feed(std::exchange(head, tail), ZSTD_e_flush, out);
    Feed(head, ZSTD_e_end, out);
    return out_.span().first(out.pos);
  }

 private:
  static size_t Check(size_t result) {
    if (ZSTD_isError(result)) OrThrow(arrow::Status::IOError("zstd: ", ZSTD_getErrorName(result)));
    return result;
  }

  void Set(ZSTD_cParameter parameter, int value) {
    Check(ZSTD_CCtx_setParameter(context_.get(), parameter, value));
  }

  void Feed(ByteSpan part, ZSTD_EndDirective then, ZSTD_outBuffer& out) {
    ZSTD_inBuffer in{part.data(), part.size(), 0};
    if (Check(ZSTD_compressStream2(context_.get(), &out, &in, then)) != 0) {
      OrThrow(arrow::Status::IOError("zstd: a page outgrew its bound"));
    }
  }

  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(),
                                                                      ZSTD_freeCCtx};
  Bytes out_;
};

}  // namespace

std::unique_ptr<Compressor> Compressor::Make(const ParquetWriterOptions& options) {
  if (options.compression == arrow::Compression::ZSTD) {
    return std::make_unique<ZstdCompressor>(options.compression_level, options.pool);
  }
  auto codec = OrThrow(
      Codec::Create(options.compression,
                    options.compression_level.value_or(Codec::UseDefaultCompressionLevel())));
  if (options.compression == arrow::Compression::SNAPPY) {
    return std::make_unique<SnappyCompressor>(std::move(codec), options.pool);
  }
  return std::make_unique<JoiningCompressor>(std::move(codec), options.pool);
}

}  // namespace bowshot::parquet_format

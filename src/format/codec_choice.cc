#include "format/codec_choice.h"

#include <string>

#include <arrow/util/compression.h>

#include "core/error.h"
#include "format/format.h"

namespace bowshot {

using arrow::Compression;
using arrow::util::Codec;

arrow::Result<CodecChoice> ChooseCodec(const Options& options, Compression::type usual) {
  CodecChoice choice{usual};
  if (const auto name = options.Text(kCompression)) {
    ARROW_ASSIGN_OR_RAISE(choice.codec, Codec::GetCompressionType(*name == "none"  ? "uncompressed"
                                                                  : *name == "lz4" ? "lz4_raw"
                                                                                   : *name));
  }
  if (const auto level = options.Number(kCompressionLevel)) {
    ARROW_RETURN_NOT_OK(CheckCodecLevel(choice.codec, *level));
    choice.level = static_cast<int>(*level);
  }
  return choice;
}

arrow::Status CheckCodecLevel(Compression::type codec, int64_t level) {
  if (codec != Compression::ZSTD && codec != Compression::GZIP) {
    return UsageError("--compression-level needs --compression zstd or gzip");
  }
  ARROW_ASSIGN_OR_RAISE(const int highest, Codec::MaximumCompressionLevel(codec));
  if (level >= 1 && level <= highest) return arrow::Status::OK();
  return UsageError("--compression-level is from 1 to " + std::to_string(highest) + " for " +
                    Codec::GetCodecAsString(codec));
}

}  // namespace bowshot

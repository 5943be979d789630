#pragma once

#include <optional>

#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

namespace bowshot {

class Options;

struct CodecChoice {
  arrow::Compression::type codec;
  std::optional<int> level;
};

// Reads `--compression` and `--compression-level` for a format that compresses within its files.
// "lz4" is the raw form, without a frame.
arrow::Result<CodecChoice> ChooseCodec(const Options& options, arrow::Compression::type usual);

// Returns a usage error unless the codec has this level.
arrow::Status CheckCodecLevel(arrow::Compression::type codec, int64_t level);

}  // namespace bowshot

#include "format/parquet/read/footer.h"

#include <string_view>

#include <arrow/io/interfaces.h>

#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr std::string_view kEncryptedMagic = "PARE";
constexpr int64_t kMagicBytes = 4;
constexpr int64_t kTrailerBytes = 8;  // The footer's length and the magic.
// Holds most footers whole, and is little enough to keep for each of thousands of files.
constexpr int64_t kFirstReadBytes = 16 << 10;

std::shared_ptr<arrow::Buffer> ReadExactly(arrow::io::RandomAccessFile& file, int64_t offset,
                                           int64_t length) {
  auto bytes = OrThrow(file.ReadAt(offset, length));
  if (bytes->size() < length) ThrowDamaged("it is shorter than when it was listed");
  return bytes;
}

}  // namespace

Footer Footer::Read(const InputFile& file) {
  const auto opened = OrThrow(file.open());
  const int64_t tail_bytes = std::min(file.size, kFirstReadBytes);
  const int64_t tail_offset = file.size - tail_bytes;
  const auto tail = ReadExactly(*opened, tail_offset, tail_bytes);
  if (std::string_view(*tail).ends_with(kEncryptedMagic)) {
    OrThrow(arrow::Status::NotImplemented("encrypted Parquet files cannot be read"));
  }
  if (tail_bytes < kMagicBytes + kTrailerBytes || !std::string_view(*tail).ends_with(kMagic)) {
    OrThrow(arrow::Status::Invalid("the file is not Parquet, or is cut short: it has no footer"));
  }
  auto length = Load<uint32_t>(tail->data() + tail_bytes - kTrailerBytes);
  Footer footer{.offset = file.size - kTrailerBytes - length};
  if (footer.offset < kMagicBytes) ThrowDamaged("its footer is longer than the file");

  const int64_t spare = footer.offset - tail_offset;
  const auto serialized =
      spare >= 0
          ? arrow::SliceBuffer(tail, spare)
          : OrThrow(arrow::ConcatenateBuffers({ReadExactly(*opened, footer.offset, -spare), tail}));
  footer.metadata = parquet::FileMetaData::Make(serialized->data(), &length);
  if (file.remote && spare > 0) footer.before = OrThrow(tail->CopySlice(0, spare));
  return footer;
}

}  // namespace bowshot::parquet_format

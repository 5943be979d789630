#include "format/parquet/schema_key.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

namespace bowshot {
namespace {

constexpr int64_t kTailBytes = 16 << 10;
constexpr size_t kTrailerBytes = 8;  // The footer's length and the magic.
constexpr int kDeepest = 16;

// Fields of the Thrift struct FileMetaData.
constexpr int kSchemaField = 2;
constexpr int kKeyValueField = 5;
constexpr int kEncryptionField = 8;

// Walks over values in Thrift's compact protocol. At the first oddity it fails, and drops the
// rest of its input, which ends every loop.
class Skipper {
 public:
  explicit Skipper(std::string_view bytes) : rest_(bytes) {}

  bool failed() const { return failed_; }
  const char* position() const { return rest_.data(); }

  // Moves `id` on to the next field of a struct and returns its type, or 0 at the struct's end.
  int NextField(int64_t& id) {
    const uint8_t header = Byte();
    if (header == 0) return 0;
    id = header >> 4 != 0 ? id + (header >> 4) : static_cast<uint16_t>(Varint() >> 1);
    return header & 15;
  }

  void Skip(int type, int depth) {
    enum { kTrue = 1, kFalse, kByte, kI16, kI32, kI64, kDouble, kBinary, kList, kStruct = 12 };
    if (depth > kDeepest) return Fail();
    switch (type) {
      case kTrue:
      case kFalse:
        return;
      case kByte:
        return Drop(1);
      case kI16:
      case kI32:
      case kI64:
        return void(Varint());
      case kDouble:
        return Drop(8);
      case kBinary:
        return Drop(Varint());
      case kList: {
        const uint8_t header = Byte();
        const int item = (header & 15) <= kFalse ? kByte : header & 15;
        for (uint64_t left = header >> 4 == 15 ? Varint() : header >> 4; left > 0 && !failed_;
             --left) {
          Skip(item, depth + 1);
        }
        return;
      }
      case kStruct: {
        int64_t id = 0;
        while (const int field = NextField(id)) Skip(field, depth + 1);
        return;
      }
      default:
        return Fail();
    }
  }

 private:
  void Fail() {
    failed_ = true;
    rest_.remove_prefix(rest_.size());
  }

  void Drop(uint64_t bytes) { bytes > rest_.size() ? Fail() : rest_.remove_prefix(bytes); }

  uint8_t Byte() {
    const uint8_t byte = rest_.empty() ? 0 : rest_.front();
    Drop(1);
    return byte;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  std::string_view rest_;
  bool failed_ = false;
};

std::optional<std::string> KeyOfTail(std::string_view tail) {
  if (tail.size() < kTrailerBytes || !tail.ends_with("PAR1")) return std::nullopt;
  tail.remove_suffix(kTrailerBytes);
  uint32_t length = 0;
  std::memcpy(&length, tail.data() + tail.size(), sizeof(length));
  if (length > tail.size()) return std::nullopt;

  Skipper footer(tail.substr(tail.size() - length));
  std::string key;
  int64_t id = 0;
  while (const int type = footer.NextField(id)) {
    const char* start = footer.position();
    footer.Skip(type, 0);
    if (id == kEncryptionField) return std::nullopt;
    if (id == kSchemaField || id == kKeyValueField) key.append(start, footer.position());
  }
  return footer.failed() ? std::nullopt : std::optional(key);
}

}  // namespace

std::optional<std::string> ParquetSchemaKey(const InputFile& file) {
  const auto opened = file.open();
  if (!opened.ok()) return std::nullopt;
  const int64_t size = std::min(file.size, kTailBytes);
  const auto tail = (*opened)->ReadAt(file.size - size, size);
  return tail.ok() ? KeyOfTail(std::string_view(**tail)) : std::nullopt;
}

}  // namespace bowshot

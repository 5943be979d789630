#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <arrow/status.h>
#include <arrow/util/endian.h>

// The vocabulary of Postgres's binary format. All integers are big-endian. A value is a 32-bit
// length and that many bytes, and a tuple is a 16-bit count and that many values.
namespace bowshot::postgres {

// The signature, no flags and no extension.
inline constexpr std::string_view kCopyHeader{"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view kCopyTrailer = "\xff\xff";
inline constexpr int32_t kNullLength = -1;
inline constexpr char kJsonbVersion = 1;

// From Arrow's epoch, 1970, to that of Postgres, 2000.
inline constexpr int32_t kEpochDays = 10'957;
inline constexpr int64_t kDayMicros = 86'400'000'000;
inline constexpr int64_t kEpochMicros = kEpochDays * kDayMicros;

template <typename T>
T Load(const char* in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  return arrow::bit_util::FromBigEndian(value);
}

// Returns the position after what it wrote.
template <typename T>
char* Store(T value, char* out) {
  value = arrow::bit_util::ToBigEndian(value);
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

// This many bytes after a cursor's end are readable, so that short values can be copied whole.
inline constexpr int kCursorSlack = 64;

// What is left to read of a tuple, an array or a composite.
struct Cursor {
  const char* position;
  const char* end;

  int64_t left() const { return end - position; }

  // Moves past the next value. `value.data()` is null for NULL. False if it is cut short.
  bool Take(std::string_view& value) {
    if (left() < 4) return false;
    const auto length = Load<int32_t>(position);
    position += 4;
    if (length < 0) {
      value = {};
      return length == kNullLength;
    }
    if (length > left()) return false;
    value = {position, static_cast<size_t>(length)};
    position += length;
    return true;
  }

  bool TakeInt32(int32_t& value) {
    if (left() < 4) return false;
    value = Load<int32_t>(position);
    position += 4;
    return true;
  }

  static Cursor Over(std::string_view bytes) { return {bytes.data(), bytes.data() + bytes.size()}; }
};

inline arrow::Status Malformed() {
  return arrow::Status::IOError("the server sent data that is not in Postgres's binary format");
}

}  // namespace bowshot::postgres

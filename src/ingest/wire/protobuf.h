#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/result.h>

// The protobuf encoding, without copies: what is read points into the message.
namespace bowshot::wire {

enum class WireType { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct Field {
  uint32_t number = 0;
  WireType type = WireType::kVarint;
  uint64_t value = 0;      // Of every type but kBytes.
  std::string_view bytes;  // Of kBytes.

  bool IsVarint(uint32_t wanted) const { return number == wanted && type == WireType::kVarint; }
  bool IsBytes(uint32_t wanted) const { return number == wanted && type == WireType::kBytes; }
};

// Each removes one item from the front of `rest`, or returns false if that is malformed.
bool TakeVarint(std::string_view& rest, uint64_t& value);
bool TakeField(std::string_view& rest, Field& field);

// Calls `visit(const Field&)`, which returns a status, for each field in turn.
template <typename Visit>
arrow::Status ForEachField(std::string_view message, Visit visit) {
  while (!message.empty()) {
    Field field;
    if (!TakeField(message, field)) return arrow::Status::Invalid("malformed protobuf message");
    ARROW_RETURN_NOT_OK(visit(field));
  }
  return arrow::Status::OK();
}

constexpr size_t VarintSize(uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }

// The size of a field of `length` bytes, with its tag and length.
constexpr size_t BytesFieldSize(uint32_t number, size_t length) {
  return VarintSize(uint64_t{number} << 3) + VarintSize(length) + length;
}

// These write at `out`, and return the end.
inline char* PutVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}
inline char* PutBytesHead(char* out, uint32_t number, size_t length) {
  return PutVarint(PutVarint(out, uint64_t{number} << 3 | 2), length);
}

std::string VarintField(uint32_t number, uint64_t value);
std::string BytesHead(uint32_t number, size_t length);  // The field without its bytes.
std::string BytesField(uint32_t number, std::string_view bytes);

}  // namespace bowshot::wire

#include "ingest/wire/protobuf.h"

#include <array>
#include <cstring>

namespace bowshot::wire {
namespace {

constexpr uint64_t kLastFieldNumber = (1 << 29) - 1;
using Head = std::array<char, 20>;  // Two varints.

bool TakeFixed(std::string_view& rest, size_t size, uint64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  if (rest.size() < size) return false;
  value = 0;
  std::memcpy(&value, rest.data(), size);
  rest.remove_prefix(size);
  return true;
}

bool TakeBytes(std::string_view& rest, std::string_view& bytes) {
  uint64_t length = 0;
  if (!TakeVarint(rest, length) || length > rest.size()) return false;
  bytes = rest.substr(0, length);
  rest.remove_prefix(length);
  return true;
}

}  // namespace

bool TakeVarint(std::string_view& rest, uint64_t& value) {
  value = 0;
  for (size_t i = 0; i < rest.size() && i < 10; ++i) {
    const auto byte = static_cast<uint8_t>(rest[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      rest.remove_prefix(i + 1);
      return i < 9 || byte <= 1;
    }
  }
  return false;
}

bool TakeField(std::string_view& rest, Field& field) {
  uint64_t tag = 0;
  if (!TakeVarint(rest, tag) || tag < 8 || tag >> 3 > kLastFieldNumber) return false;
  field.number = static_cast<uint32_t>(tag >> 3);
  field.type = static_cast<WireType>(tag & 7);
  switch (field.type) {
    case WireType::kVarint:
      return TakeVarint(rest, field.value);
    case WireType::kFixed64:
      return TakeFixed(rest, 8, field.value);
    case WireType::kBytes:
      return TakeBytes(rest, field.bytes);
    case WireType::kFixed32:
      return TakeFixed(rest, 4, field.value);
  }
  return false;
}

std::string VarintField(uint32_t number, uint64_t value) {
  Head head;
  return {head.data(), PutVarint(PutVarint(head.data(), uint64_t{number} << 3), value)};
}

std::string BytesHead(uint32_t number, size_t length) {
  Head head;
  return {head.data(), PutBytesHead(head.data(), number, length)};
}

std::string BytesField(uint32_t number, std::string_view bytes) {
  return BytesHead(number, bytes.size()).append(bytes);
}

}  // namespace bowshot::wire

#include "ingest/wire/schema_mismatch.h"

#include <vector>

#include "ingest/wire/protobuf.h"

namespace bowshot::wire {
namespace {

// Field numbers, one message a line.
enum : uint32_t { kCode = 1, kMessage = 2, kDetails = 3 };
enum : uint32_t { kTypeUrl = 1, kPacked = 2 };
enum : uint32_t { kReason = 1, kDomain = 2, kMetadata = 3 };
enum : uint32_t { kKey = 1, kValue = 2 };

constexpr uint64_t kInvalidArgument = 3;
constexpr std::string_view kErrorInfo = "type.googleapis.com/google.rpc.ErrorInfo";
constexpr std::string_view kMismatch = "SCHEMA_VALIDATION_FAILED";

std::string Entry(std::string_view key, std::string_view value) {
  return BytesField(kMetadata, BytesField(kKey, key) + BytesField(kValue, value));
}

std::vector<std::string_view> All(std::string_view message, uint32_t number) {
  std::vector<std::string_view> found;
  for (Field field; TakeField(message, field);) {
    if (field.IsBytes(number)) found.push_back(field.bytes);
  }
  return found;
}

std::string_view Last(std::string_view message, uint32_t number) {
  const auto found = All(message, number);
  return found.empty() ? std::string_view() : found.back();
}

}  // namespace

std::string EncodeSchemaMismatch(std::string_view message, std::string_view causes) {
  const std::string info = BytesField(kReason, kMismatch) +
                           BytesField(kDomain, "zerobus.databricks.com") +
                           Entry("error_code", "8001") + Entry("causes", causes);
  return VarintField(kCode, kInvalidArgument) + BytesField(kMessage, message) +
         BytesField(kDetails, BytesField(kTypeUrl, kErrorInfo) + BytesField(kPacked, info));
}

std::string_view ParseSchemaMismatch(std::string_view details) {
  for (const std::string_view any : All(details, kDetails)) {
    const std::string_view info = Last(any, kPacked);
    if (Last(any, kTypeUrl) != kErrorInfo || Last(info, kReason) != kMismatch) continue;
    for (const std::string_view entry : All(info, kMetadata)) {
      if (Last(entry, kKey) == "causes") return Last(entry, kValue);
    }
  }
  return {};
}

}  // namespace bowshot::wire

#include "ingest/wire/flight.h"

#include <algorithm>
#include <initializer_list>

#include <simdjson.h>

#include "ingest/wire/protobuf.h"

namespace bowshot::wire {
namespace {

constexpr size_t kMaxMetadataBytes = 64 << 10;
constexpr uint32_t kPutResultMetadata = 1;
constexpr uint32_t kDescriptorCommand = 2;
constexpr uint32_t kDescriptorPath = 3;

constexpr std::string_view kOffsetIdKey = "offset_id";
constexpr std::string_view kOffsetKey = "ack_up_to_offset";
constexpr std::string_view kRowsKey = "ack_up_to_records";
constexpr std::string_view kCloseKey = "close_stream_duration_ms";
constexpr std::string_view kResumeKey = "bowshot_resume";

struct Integer {
  std::string_view key;
  std::optional<int64_t>* value;
  bool required = false;
  int64_t least = 0;
};

arrow::Status ReadIntegers(std::string_view json, std::initializer_list<Integer> wanted) {
  thread_local simdjson::dom::parser parser(kMaxMetadataBytes);
  simdjson::dom::object object;
  if (json.empty() || parser.parse(json.data(), json.size()).get(object) != simdjson::SUCCESS) {
    return arrow::Status::Invalid("app_metadata is not a JSON object of at most 64 KiB");
  }
  for (const auto [key, element] : object) {
    const auto* integer = std::ranges::find(wanted, key, &Integer::key);
    if (integer == wanted.end()) continue;
    if (*integer->value) return arrow::Status::Invalid("app_metadata has ", key, " twice");
    int64_t value = 0;
    if (element.get(value) != simdjson::SUCCESS || value < integer->least) {
      return arrow::Status::Invalid("in app_metadata, ", key, " is not an integer in range");
    }
    *integer->value = value;
  }
  for (const Integer& integer : wanted) {
    if (integer.required && !*integer.value) {
      return arrow::Status::Invalid("app_metadata lacks ", integer.key);
    }
  }
  return arrow::Status::OK();
}

std::string Member(std::string_view key, int64_t value) {
  return '"' + std::string(key) + "\":" + std::to_string(value);
}

}  // namespace

arrow::Result<FlightData> ParseFlightData(std::string_view message) {
  FlightData data;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.IsBytes(FlightData::kDescriptor)) data.descriptor = field.bytes;
    if (field.IsBytes(FlightData::kHeader)) data.header = field.bytes;
    if (field.IsBytes(FlightData::kAppMetadata)) data.app_metadata = field.bytes;
    if (field.IsBytes(FlightData::kBody)) data.body = field.bytes;
    return arrow::Status::OK();
  }));
  return data;
}

arrow::Result<std::vector<std::string_view>> ParseDescriptor(std::string_view descriptor) {
  std::vector<std::string_view> parts;
  ARROW_RETURN_NOT_OK(ForEachField(descriptor, [&](const Field& field) {
    if (field.IsBytes(kDescriptorCommand) || field.IsBytes(kDescriptorPath)) {
      parts.push_back(field.bytes);
    }
    return arrow::Status::OK();
  }));
  return parts;
}

std::string EncodeOffsetId(int64_t offset) { return '{' + Member(kOffsetIdKey, offset) + '}'; }

arrow::Result<int64_t> ParseOffsetId(std::string_view app_metadata) {
  std::optional<int64_t> offset;
  ARROW_RETURN_NOT_OK(ReadIntegers(app_metadata, {{kOffsetIdKey, &offset, true}}));
  return *offset;
}

std::string EncodePutResult(const FlightAck& ack) {
  std::string json = '{' + Member(kOffsetKey, ack.offset) + ',' + Member(kRowsKey, ack.rows);
  if (ack.close_after_ms) json += ',' + Member(kCloseKey, *ack.close_after_ms);
  if (ack.resume) json += ',' + Member(kResumeKey, *ack.resume);
  return BytesField(kPutResultMetadata, json + '}');
}

arrow::Result<FlightAck> ParsePutResult(std::string_view message) {
  std::string_view json;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.IsBytes(kPutResultMetadata)) json = field.bytes;
    return arrow::Status::OK();
  }));
  FlightAck ack;
  std::optional<int64_t> offset;
  std::optional<int64_t> rows;
  ARROW_RETURN_NOT_OK(ReadIntegers(json, {{kOffsetKey, &offset, true, -1},
                                          {kRowsKey, &rows, true},
                                          {kCloseKey, &ack.close_after_ms},
                                          {kResumeKey, &ack.resume}}));
  ack.offset = *offset;
  ack.rows = *rows;
  return ack;
}

}  // namespace bowshot::wire

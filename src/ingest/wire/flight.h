#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

// The messages of Flight's DoPut. What is parsed points into the message.
namespace bowshot::wire {

struct FlightData {
  enum Number : uint32_t { kDescriptor = 1, kHeader = 2, kAppMetadata = 3, kBody = 1000 };

  std::optional<std::string_view> descriptor;  // Zerobus clients send none.
  std::string_view header;                     // An IPC message's flatbuffer, without a prefix.
  std::string_view app_metadata;
  std::string_view body;  // Not aligned.
};

arrow::Result<FlightData> ParseFlightData(std::string_view message);

// Returns the parts of a FlightDescriptor's path, or its command as the only part.
arrow::Result<std::vector<std::string_view>> ParseDescriptor(std::string_view descriptor);

// The app_metadata of a data frame: {"offset_id":N}, counted from 0 on each call.
std::string EncodeOffsetId(int64_t offset);
arrow::Result<int64_t> ParseOffsetId(std::string_view app_metadata);

// The app_metadata of a PutResult. The defaults are the ready message.
struct FlightAck {
  int64_t offset = -1;                    // The last durable frame of this call.
  int64_t rows = 0;                       // The durable rows of this call.
  std::optional<int64_t> close_after_ms;  // Asks the client to move to a new call.
  std::optional<int64_t> resume;          // See kProducerHeader.

  bool operator==(const FlightAck&) const = default;
};

std::string EncodePutResult(const FlightAck& ack);

// Refuses a missing or repeated key, and any value that is not an integer in range. Ignores keys
// that it does not know.
arrow::Result<FlightAck> ParsePutResult(std::string_view message);

}  // namespace bowshot::wire

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <arrow/result.h>

// Learns what reading Arrow IPC would take, from untrusted bytes at any alignment, before anything
// is expanded. It does not replace validating the arrays afterwards.
namespace bowshot::wire {

struct IpcMessage {
  enum class Kind { kSchema = 1, kDictionary = 2, kBatch = 3 };

  Kind kind = Kind::kSchema;
  std::string_view header;
  std::string_view body;  // Cut to the length that the header declares.
  int64_t rows = 0;
  bool compressed = false;
  int64_t expanded_bytes = 0;  // The sum of the declared uncompressed buffers.
};

// Inspects one message: the header and body of a FlightData.
arrow::Result<IpcMessage> PreflightMessage(std::string_view header, std::string_view body);

// Inspects each message of an IPC stream. The end marker is optional, and nothing may follow it.
arrow::Result<std::vector<IpcMessage>> PreflightStream(std::string_view stream);

}  // namespace bowshot::wire

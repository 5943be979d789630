#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <arrow/result.h>

// The messages of Zerobus's EphemeralStream. What is parsed points into the message.
namespace bowshot::wire {

enum class RecordType { kUnspecified = 0, kProto = 1, kJson = 2, kAvro = 4 };

struct CreateStream {
  std::string_view table;
  std::string_view descriptor;  // A serialised DescriptorProto, for kProto.
  RecordType type = RecordType::kProto;
};

// One record or one batch of them, which is stored whole or not at all.
struct IngestRecords {
  int64_t offset = 0;                          // From 0 on each call.
  RecordType type = RecordType::kUnspecified;  // Stays so if the request holds nothing.
  std::vector<std::string_view> records;
};

using Request = std::variant<CreateStream, IngestRecords>;

arrow::Result<Request> ParseRequest(std::string_view message);
std::string EncodeCreateStream(const CreateStream& create);

// An ingest request is a head, which holds the offset, and then a body, which stays the same
// when the request is sent again.
struct RecordsBody {
  RecordType type = RecordType::kJson;
  bool batch = false;  // If not, there is one record.
  std::span<const std::string_view> records;

  size_t Size() const;
  void Write(char* out) const;
};
std::string EncodeRecordsHead(bool batch, int64_t offset, size_t body_size);

struct StreamCreated {
  std::string stream_id;
  std::optional<int64_t> resume;  // See kProducerHeader.
};
struct RecordsDurable {
  int64_t offset = 0;  // The last durable request of this call.
};
struct CloseSignal {
  int64_t after_ms = 0;
};
struct UnknownResponse {};

using Response = std::variant<UnknownResponse, StreamCreated, RecordsDurable, CloseSignal>;

arrow::Result<Response> ParseResponse(std::string_view message);
std::string EncodeResponse(const StreamCreated& created);
std::string EncodeResponse(const RecordsDurable& durable);
std::string EncodeResponse(const CloseSignal& signal);

}  // namespace bowshot::wire

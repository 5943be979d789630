#include "ingest/wire/ephemeral.h"

#include <algorithm>
#include <limits>

#include "ingest/wire/protobuf.h"

namespace bowshot::wire {
namespace {

// Field numbers, one message a line.
enum : uint32_t { kCreate = 1, kRecord = 2, kBatch = 3 };
enum : uint32_t { kTable = 1, kDescriptor = 3, kRecordType = 4 };
enum : uint32_t { kOffset = 1, kProtoRecords = 2, kJsonRecords = 3, kAvroRecords = 4 };
enum : uint32_t { kBatchMember = 1 };
enum : uint32_t { kCreated = 1, kDurable = 2, kClose = 3 };
enum : uint32_t { kStreamId = 1, kResume = 28535 };
enum : uint32_t { kDuration = 1 };
enum : uint32_t { kSeconds = 1, kNanos = 2 };

constexpr int64_t kLongestSeconds = 315'576'000'000;  // Of a google.protobuf.Duration.

uint32_t NumberOf(RecordType type) {
  return type == RecordType::kJson ? kJsonRecords : kProtoRecords;
}

RecordType TypeOf(const Field& field) {
  if (field.IsBytes(kProtoRecords)) return RecordType::kProto;
  if (field.IsBytes(kJsonRecords)) return RecordType::kJson;
  return field.IsBytes(kAvroRecords) ? RecordType::kAvro : RecordType::kUnspecified;
}

arrow::Result<int64_t> Count(const Field& field, std::string_view name) {
  if (field.value > std::numeric_limits<int64_t>::max()) {
    return arrow::Status::Invalid(name, " is negative");
  }
  return static_cast<int64_t>(field.value);
}

// Returns the last of the fields 1 to 3, which is the `payload` of a request or a response.
arrow::Result<Field> Payload(std::string_view message) {
  Field payload;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.type == WireType::kBytes && field.number <= 3) payload = field;
    return arrow::Status::OK();
  }));
  return payload;
}

arrow::Result<Request> ParseCreate(std::string_view message) {
  CreateStream create;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.IsBytes(kTable)) create.table = field.bytes;
    if (field.IsBytes(kDescriptor)) create.descriptor = field.bytes;
    if (field.IsVarint(kRecordType)) {
      const bool known = field.value == 1 || field.value == 2 || field.value == 4;
      create.type = known ? static_cast<RecordType>(field.value) : RecordType::kUnspecified;
    }
    return arrow::Status::OK();
  }));
  return Request(create);
}

arrow::Result<Request> ParseIngest(std::string_view message, bool batch) {
  IngestRecords ingest;
  std::optional<int64_t> offset;
  const auto add_member = [&](const Field& member) {
    if (member.IsBytes(kBatchMember)) ingest.records.push_back(member.bytes);
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.IsVarint(kOffset)) return Count(field, "offset_id").Value(&offset);
    const RecordType type = TypeOf(field);
    if (type == RecordType::kUnspecified) return arrow::Status::OK();
    if (type != ingest.type || !batch) ingest.records.clear();
    ingest.type = type;
    if (batch) return ForEachField(field.bytes, add_member);
    ingest.records.push_back(field.bytes);
    return arrow::Status::OK();
  }));
  if (!offset) return arrow::Status::Invalid("an ingest request lacks offset_id");
  ingest.offset = *offset;
  return Request(std::move(ingest));
}

arrow::Result<Response> ParseCreated(std::string_view message) {
  StreamCreated created;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    if (field.IsBytes(kStreamId)) created.stream_id = field.bytes;
    if (field.IsVarint(kResume)) return Count(field, "resume").Value(&created.resume);
    return arrow::Status::OK();
  }));
  if (created.stream_id.empty()) return arrow::Status::Invalid("a new stream has no stream_id");
  return Response(std::move(created));
}

arrow::Result<Response> ParseDurable(std::string_view message) {
  std::optional<int64_t> offset;
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    return field.IsVarint(kOffset) ? Count(field, "the offset").Value(&offset)
                                   : arrow::Status::OK();
  }));
  if (!offset) return arrow::Status::Invalid("an ack lacks durability_ack_up_to_offset");
  return Response(RecordsDurable{*offset});
}

arrow::Result<Response> ParseClose(std::string_view message) {
  int64_t seconds = 0;
  int64_t nanos = 0;
  const auto read_part = [&](const Field& part) {
    const auto value = static_cast<int64_t>(part.value);
    if (part.IsVarint(kSeconds)) seconds = std::clamp<int64_t>(value, 0, kLongestSeconds);
    if (part.IsVarint(kNanos)) nanos = std::clamp<int64_t>(value, 0, 999'999'999);
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(ForEachField(message, [&](const Field& field) {
    return field.IsBytes(kDuration) ? ForEachField(field.bytes, read_part) : arrow::Status::OK();
  }));
  return Response(CloseSignal{seconds * 1000 + nanos / 1'000'000});
}

size_t MembersSize(std::span<const std::string_view> records) {
  size_t size = 0;
  for (const std::string_view record : records) size += BytesFieldSize(kBatchMember, record.size());
  return size;
}

}  // namespace

arrow::Result<Request> ParseRequest(std::string_view message) {
  ARROW_ASSIGN_OR_RAISE(const Field payload, Payload(message));
  if (payload.number == 0) return arrow::Status::Invalid("a request has no payload");
  if (payload.number == kCreate) return ParseCreate(payload.bytes);
  return ParseIngest(payload.bytes, payload.number == kBatch);
}

std::string EncodeCreateStream(const CreateStream& create) {
  std::string fields = BytesField(kTable, create.table);
  if (create.type == RecordType::kProto) fields += BytesField(kDescriptor, create.descriptor);
  return BytesField(kCreate, fields + VarintField(kRecordType, static_cast<uint64_t>(create.type)));
}

size_t RecordsBody::Size() const {
  return BytesFieldSize(NumberOf(type), batch ? MembersSize(records) : records.front().size());
}

void RecordsBody::Write(char* out) const {
  if (batch) out = PutBytesHead(out, NumberOf(type), MembersSize(records));
  const uint32_t number = batch ? uint32_t{kBatchMember} : NumberOf(type);
  for (const std::string_view record : records) {
    out = std::copy(record.begin(), record.end(), PutBytesHead(out, number, record.size()));
  }
}

std::string EncodeRecordsHead(bool batch, int64_t offset, size_t body_size) {
  const std::string stamp = VarintField(kOffset, offset);
  return BytesHead(batch ? kBatch : kRecord, stamp.size() + body_size) + stamp;
}

arrow::Result<Response> ParseResponse(std::string_view message) {
  ARROW_ASSIGN_OR_RAISE(const Field payload, Payload(message));
  if (payload.number == kCreated) return ParseCreated(payload.bytes);
  if (payload.number == kDurable) return ParseDurable(payload.bytes);
  if (payload.number == kClose) return ParseClose(payload.bytes);
  return Response(UnknownResponse{});
}

std::string EncodeResponse(const StreamCreated& created) {
  std::string fields = BytesField(kStreamId, created.stream_id);
  if (created.resume) fields += VarintField(kResume, *created.resume);
  return BytesField(kCreated, fields);
}

std::string EncodeResponse(const RecordsDurable& durable) {
  return BytesField(kDurable, VarintField(kOffset, durable.offset));
}

std::string EncodeResponse(const CloseSignal& signal) {
  const std::string duration = VarintField(kSeconds, signal.after_ms / 1000) +
                               VarintField(kNanos, signal.after_ms % 1000 * 1'000'000);
  return BytesField(kClose, BytesField(kDuration, duration));
}

}  // namespace bowshot::wire

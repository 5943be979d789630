// ServeRecords() of intake.h: JSON and protobuf over EphemeralStream.

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/strings.h"
#include "ingest/server/intake.h"
#include "ingest/server/record_decoder.h"
#include "ingest/wire/ephemeral.h"

namespace bowshot::server {
namespace {

// Requests that have already arrived go into one batch, up to these.
constexpr int64_t kBatchBytes = 1 << 20;
constexpr int64_t kBatchRecords = 4096;
constexpr int64_t kBatchValues = 1 << 20;  // Or small requests together could pass a limit of one.

arrow::Result<std::unique_ptr<RecordDecoder>> Open(Intake& intake,
                                                   const wire::CreateStream& create) {
  std::unique_ptr<RecordDecoder> decoder;
  if (create.type == wire::RecordType::kProto) {
    ARROW_ASSIGN_OR_RAISE(decoder, ProtoDecoder(create.descriptor));
  } else if (create.type != wire::RecordType::kJson) {
    return arrow::Status::NotImplemented("records are JSON or protobuf");
  }
  ARROW_ASSIGN_OR_RAISE(
      TableLog * log,
      intake.tables().Find(std::string(create.table), decoder ? decoder->schema() : nullptr));
  if (!decoder) decoder = JsonDecoder(log->schema());
  ARROW_ASSIGN_OR_RAISE(const auto resume, intake.Attach(*log, *decoder->schema()));
  ARROW_RETURN_NOT_OK(
      intake.call().Send(wire::EncodeResponse(wire::StreamCreated{RandomHex(32), resume})));
  intake.Acknowledge([](const Mark& durable, bool rotate) {
    return rotate ? wire::EncodeResponse(wire::CloseSignal{kRotationMs})
                  : wire::EncodeResponse(wire::RecordsDurable{durable.offset});
  });
  return decoder;
}

// The requests since the last batch.
struct Pending {
  int64_t requests = 0;
  int64_t records = 0;
  int64_t bytes = 0;
};

arrow::Status Add(const arrow::Buffer& message, wire::RecordType type, int64_t offset,
                  RecordDecoder& decoder, Pending& pending) {
  ARROW_ASSIGN_OR_RAISE(const auto request, wire::ParseRequest(std::string_view(message)));
  const auto* ingest = std::get_if<wire::IngestRecords>(&request);
  if (!ingest || (ingest->type != type && !ingest->records.empty()))
    return arrow::Status::Invalid("a request is not of the stream's type of record");
  if (ingest->offset != offset)
    return arrow::Status::Invalid("NonIncrementalOffset: offset_id is ", ingest->offset, ", and ",
                                  offset, " was due");
  pending = {pending.requests + 1, pending.records + std::ssize(ingest->records),
             pending.bytes + message.size()};
  return decoder.Add(ingest->records);
}

}  // namespace

arrow::Status ServeRecords(Intake& intake) {
  ARROW_ASSIGN_OR_RAISE(const auto first, intake.Receive());
  if (!first) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto request, wire::ParseRequest(std::string_view(*first)));
  const auto* create = std::get_if<wire::CreateStream>(&request);
  if (!create) return arrow::Status::Invalid("the first request must be create_stream");
  ARROW_ASSIGN_OR_RAISE(const auto decoder, Open(intake, *create));

  const int64_t most_records =
      std::min(kBatchRecords, kBatchValues / decoder->schema()->num_fields());
  Pending pending;
  for (int64_t offset = 0;;) {
    ARROW_ASSIGN_OR_RAISE(const auto message, intake.Receive());
    if (message) ARROW_RETURN_NOT_OK(Add(*message, create->type, offset++, *decoder, pending));
    const bool gather = message && pending.bytes < kBatchBytes && pending.records < most_records &&
                        intake.call().Await({});
    if (!gather && pending.requests > 0) {
      const auto batch = decoder->Take();
      if (!batch.ok()) return arrow::Status::Invalid(batch.status().message());
      ARROW_RETURN_NOT_OK(intake.Store(**batch, pending.requests, offset - 1));
      pending = {};
    }
    if (!message) return arrow::Status::OK();
  }
}

}  // namespace bowshot::server

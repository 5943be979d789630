// RecordStream of bowshot/ingest.h. A unit is one request.

#include <utility>

#include "bowshot/ingest.h"
#include "core/text/validate.h"
#include "ingest/client/core_bridge.h"
#include "ingest/wire/ephemeral.h"
#include "ingest/wire/names.h"
#include "ingest/wire/protobuf.h"

namespace bowshot::ingest {
namespace {

constexpr size_t kMaxBodyBytes = wire::kMaxMessageBytes - (64 << 10);

enum Form { kSingle, kBatch };

wire::RecordType TypeOf(bool json) {
  return json ? wire::RecordType::kJson : wire::RecordType::kProto;
}

arrow::Result<stream::Frame> FrameOf(const wire::RecordsBody& body, size_t size) {
  ARROW_ASSIGN_OR_RAISE(auto frame, NewFrame(size, 1, [&](char* out) { body.Write(out); }));
  frame.form = body.batch ? kBatch : kSingle;
  return frame;
}

class RecordEncoder final : public stream::Encoder {
 public:
  explicit RecordEncoder(wire::RecordType type) : type_(type) {}

  std::string Stamp(const stream::Frame& frame, int64_t offset) const override {
    return wire::EncodeRecordsHead(frame.form == kBatch, offset, frame.size);
  }

  stream::Result<stream::Frames> DropUnits(const stream::Frame&, int64_t) const override {
    return stream::Error{stream::Error::Kind::kFatal, "a request cannot be durable in part"};
  }

  // A gRPC message costs several times what a small record does.
  std::optional<stream::Frame> Join(std::span<const stream::Frame> frames) const override {
    std::vector<std::string_view> records;
    records.reserve(frames.size());
    for (const stream::Frame& frame : frames) {
      wire::Field record;
      if (std::string_view body = frame.bytes(); !wire::TakeField(body, record)) return {};
      records.push_back(record.bytes);
    }
    const wire::RecordsBody body{type_, /*batch=*/true, records};
    auto joined = FrameOf(body, body.Size());
    if (!joined.ok()) return {};
    return std::move(joined).ValueUnsafe();
  }

 private:
  const wire::RecordType type_;
};

arrow::Result<std::optional<int64_t>> ReadReady(std::string_view message) {
  ARROW_ASSIGN_OR_RAISE(const wire::Response response, wire::ParseResponse(message));
  if (const auto* created = std::get_if<wire::StreamCreated>(&response)) return created->resume;
  return arrow::Status::Invalid("it does not answer create_stream");
}

stream::Result<stream::Ack> ReadAck(std::string_view message, const stream::Outstanding& sent) {
  const auto response = wire::ParseResponse(message);
  if (!response.ok()) return BadAck(response.status().message());
  if (const auto* signal = std::get_if<wire::CloseSignal>(&*response)) {
    return stream::Ack{.close_after = stream::Duration(signal->after_ms)};
  }
  const auto* durable = std::get_if<wire::RecordsDurable>(&*response);
  if (!durable) return stream::Ack{};
  if (durable->offset >= sent.messages) {
    return BadAck("request " + std::to_string(durable->offset) + " was never sent");
  }
  if (durable->offset + 1 < sent.durable_units) return BadAck("it goes back on an earlier one");
  return stream::Ack{durable->offset + 1};
}

arrow::Result<std::unique_ptr<stream::Stream>> OpenRecords(Destination destination,
                                                           wire::RecordType type,
                                                           std::string_view descriptor,
                                                           const RecordOptions& options) {
  ProtocolParts parts{std::make_shared<RecordEncoder>(type),
                      ReadAck,
                      {wire::kEphemeralMethod,
                       wire::EncodeCreateStream({destination.table, descriptor, type}), ReadReady}};
  return OpenCore(std::move(destination), std::move(parts), options.stream,
                  options.max_inflight_requests);
}

// Text that is not UTF-8 would fail the whole stream at the server, and again on each replay.
arrow::Status CheckText(std::span<const std::string_view> records) {
  for (size_t i = 0; i < records.size(); ++i) {
    if (text::FindInvalidUtf8(records[i])) {
      return arrow::Status::Invalid("JSON record ", i, " is not UTF-8");
    }
  }
  return arrow::Status::OK();
}

}  // namespace

RecordStream::RecordStream(std::unique_ptr<stream::Stream> core, bool json, bool join)
    : Stream(std::move(core)), json_(json), join_(join) {}

arrow::Result<std::unique_ptr<RecordStream>> RecordStream::OpenJson(Destination destination,
                                                                    const RecordOptions& options) {
  ARROW_ASSIGN_OR_RAISE(auto core,
                        OpenRecords(std::move(destination), wire::RecordType::kJson, {}, options));
  return std::unique_ptr<RecordStream>(
      new RecordStream(std::move(core), /*json=*/true, options.join_records));
}

arrow::Result<std::unique_ptr<RecordStream>> RecordStream::OpenProto(Destination destination,
                                                                     std::string_view descriptor,
                                                                     const RecordOptions& options) {
  if (descriptor.empty()) return arrow::Status::Invalid("a protobuf stream needs a descriptor");
  ARROW_ASSIGN_OR_RAISE(auto core, OpenRecords(std::move(destination), wire::RecordType::kProto,
                                               descriptor, options));
  return std::unique_ptr<RecordStream>(
      new RecordStream(std::move(core), /*json=*/false, options.join_records));
}

arrow::Result<int64_t> RecordStream::Ingest(std::string_view record) {
  return Send({&record, 1}, /*batch=*/false);
}

arrow::Result<int64_t> RecordStream::IngestBatch(std::span<const std::string_view> records) {
  if (records.empty()) return arrow::Status::Invalid("a batch needs at least one record");
  return Send(records, /*batch=*/true);
}

arrow::Result<int64_t> RecordStream::Send(std::span<const std::string_view> records, bool batch) {
  const wire::RecordsBody body{TypeOf(json_), batch, records};
  const size_t size = body.Size();
  if (size > kMaxBodyBytes) {
    return arrow::Status::Invalid("the records take ", size, " bytes, and a request holds ",
                                  kMaxBodyBytes);
  }
  return Admit(*core_, size, [&]() -> arrow::Result<stream::Frames> {
    if (json_) ARROW_RETURN_NOT_OK(CheckText(records));
    stream::Frames frames(1);
    ARROW_ASSIGN_OR_RAISE(frames[0], FrameOf(body, size));
    frames[0].joinable = join_ && !batch;
    return frames;
  });
}

arrow::Result<std::vector<std::vector<std::string>>> RecordStream::UnackedBatches() const {
  ARROW_ASSIGN_OR_RAISE(const auto items, ToResult(core_->Unacked()));
  std::vector<std::vector<std::string>> batches;
  for (const stream::Frames& frames : items) {
    const std::string message =
        RecordEncoder(TypeOf(json_)).Stamp(frames[0], 0).append(frames[0].bytes());
    ARROW_ASSIGN_OR_RAISE(const wire::Request request, wire::ParseRequest(message));
    const auto& records = std::get<wire::IngestRecords>(request).records;
    batches.emplace_back(records.begin(), records.end());
  }
  return batches;
}

}  // namespace bowshot::ingest

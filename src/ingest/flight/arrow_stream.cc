// ArrowStream of bowshot/ingest.h.

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "bowshot/ingest.h"
#include "core/record_stream.h"
#include "ingest/client/core_bridge.h"
#include "ingest/flight/encoder.h"
#include "ingest/wire/flight.h"
#include "ingest/wire/ipc_preflight.h"
#include "ingest/wire/names.h"

namespace bowshot::ingest {
namespace {

// For a column's part of the IPC header, and the padding of its buffers.
constexpr int64_t kColumnOverhead = 96;

arrow::Result<std::optional<int64_t>> ReadReady(std::string_view message) {
  ARROW_ASSIGN_OR_RAISE(const wire::FlightAck ack, wire::ParsePutResult(message));
  if (ack.offset != -1 || ack.rows != 0) {
    return arrow::Status::Invalid("it acknowledges rows that were never sent");
  }
  return ack.resume;
}

stream::Result<stream::Ack> ReadAck(std::string_view message, const stream::Outstanding& sent) {
  const auto ack = wire::ParsePutResult(message);
  if (!ack.ok()) return BadAck(ack.status().message());
  if (ack->offset >= sent.messages) {
    return BadAck("frame " + std::to_string(ack->offset) + " was never sent");
  }
  return stream::Ack{ack->rows, std::optional<stream::Duration>(ack->close_after_ms)};
}

int64_t EstimateBytes(const arrow::RecordBatch& batch) {
  int64_t bytes = BatchBytes(batch) + kColumnOverhead * batch.num_columns();
  for (const auto& column : batch.column_data()) {
    if (const auto& values = column->dictionary; values && values->length > 0) {
      bytes += arrow::util::TotalBufferSize(*values) / values->length * column->length;
    }
  }
  return bytes;
}

// The batch may point into `ipc`.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadBatch(std::string_view ipc) {
  arrow::io::BufferReader input(std::make_shared<arrow::Buffer>(ipc));
  const arrow::ipc::IpcReadOptions options{
      .use_threads = false, .ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment};
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        arrow::ipc::RecordBatchStreamReader::Open(&input, options));
  ARROW_ASSIGN_OR_RAISE(auto batch, reader->Next());
  if (!batch) return arrow::Status::Invalid("the IPC stream ends before its batch");
  ARROW_RETURN_NOT_OK(batch->ValidateFull());
  return batch;
}

}  // namespace

ArrowStream::ArrowStream(std::unique_ptr<stream::Stream> core,
                         std::shared_ptr<const FlightEncoder> encoder)
    : Stream(std::move(core)), encoder_(std::move(encoder)) {}

arrow::Result<std::unique_ptr<ArrowStream>> ArrowStream::Open(Destination destination,
                                                              std::shared_ptr<arrow::Schema> schema,
                                                              const ArrowOptions& options) {
  ARROW_ASSIGN_OR_RAISE(auto encoder, FlightEncoder::For(std::move(schema), options.compression));
  ARROW_ASSIGN_OR_RAISE(auto greeting, encoder->SchemaMessage());
  ProtocolParts parts{encoder, ReadAck, {wire::kDoPutMethod, std::move(greeting), ReadReady}};
  ARROW_ASSIGN_OR_RAISE(auto core, OpenCore(std::move(destination), std::move(parts),
                                            options.stream, options.max_inflight_batches));
  return std::unique_ptr<ArrowStream>(new ArrowStream(std::move(core), std::move(encoder)));
}

arrow::Result<int64_t> ArrowStream::Ingest(const std::shared_ptr<arrow::RecordBatch>& batch) {
  ARROW_RETURN_NOT_OK(encoder_->Check(*batch));
  return Admit(*core_, EstimateBytes(*batch), [&] { return encoder_->Encode(batch); });
}

arrow::Result<int64_t> ArrowStream::IngestIpc(std::string_view ipc) {
  ARROW_ASSIGN_OR_RAISE(const auto messages, wire::PreflightStream(ipc));
  const auto batches =
      std::ranges::count(messages, wire::IpcMessage::Kind::kBatch, &wire::IpcMessage::kind);
  if (batches != 1)
    return arrow::Status::Invalid("the IPC stream has ", batches, " batches, not 1");
  int64_t bytes = 0;
  int64_t to_expand = 0;
  for (const wire::IpcMessage& message : messages) {
    bytes += message.expanded_bytes + std::ssize(message.header);
    if (message.compressed) to_expand += message.expanded_bytes;
  }
  if (to_expand > core_->max_bytes()) {
    return arrow::Status::Invalid("the IPC stream expands to ", to_expand,
                                  " bytes, which exceeds the stream's buffer of ",
                                  core_->max_bytes());
  }
  return Admit(*core_, bytes, [&]() -> arrow::Result<stream::Frames> {
    ARROW_ASSIGN_OR_RAISE(const auto batch, ReadBatch(ipc));
    ARROW_RETURN_NOT_OK(encoder_->Check(*batch));
    return encoder_->Encode(batch);
  });
}

arrow::Result<arrow::RecordBatchVector> ArrowStream::UnackedBatches() const {
  ARROW_ASSIGN_OR_RAISE(const auto items, ToResult(core_->Unacked()));
  arrow::RecordBatchVector batches;
  for (const stream::Frames& frames : items) {
    arrow::RecordBatchVector parts;
    for (const stream::Frame& frame : frames) {
      ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), encoder_->Decode(frame));
    }
    ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), arrow::ConcatenateRecordBatches(parts));
  }
  return batches;
}

}  // namespace bowshot::ingest

#include "ingest/flight/encoder.h"

#include <algorithm>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/extension_type.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/compression.h>

#include "core/cast.h"
#include "ingest/client/core_bridge.h"
#include "ingest/wire/flight.h"
#include "ingest/wire/names.h"
#include "ingest/wire/protobuf.h"

namespace bowshot::ingest {
namespace {

using arrow::ipc::IpcPayload;
using wire::FlightData;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int64_t kLongestStamp = 35;
// However well it compresses, a frame of several rows costs the server no more than this.
constexpr int64_t kExpandedFrameBytes = 8 << 20;

arrow::FieldVector SelfContained(arrow::FieldVector fields);

// Returns a type whose slices carry only their own values.
TypePtr SelfContained(const TypePtr& type) {
  const arrow::FieldVector children = SelfContained(type->fields());
  switch (type->id()) {
    case arrow::Type::DICTIONARY:
      return SelfContained(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case arrow::Type::RUN_END_ENCODED:
      return children[1]->type();
    case arrow::Type::EXTENSION: {
      const TypePtr& storage = static_cast<const arrow::ExtensionType&>(*type).storage_type();
      const TypePtr plain = SelfContained(storage);
      return plain->Equals(*storage) ? type : plain;
    }
    case arrow::Type::STRING_VIEW:
      return arrow::large_utf8();
    case arrow::Type::BINARY_VIEW:
      return arrow::large_binary();
    case arrow::Type::LIST:
    case arrow::Type::LIST_VIEW:
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::list(children[0]);
    case arrow::Type::LARGE_LIST:
      return arrow::large_list(children[0]);
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          children[0], static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(
          children[0], static_cast<const arrow::MapType&>(*type).keys_sorted());
    case arrow::Type::STRUCT:
      return arrow::struct_(children);
    default:
      return type;
  }
}

arrow::FieldVector SelfContained(arrow::FieldVector fields) {
  for (auto& field : fields) field = field->WithType(SelfContained(field->type()));
  return fields;
}

int64_t FrameSize(const IpcPayload& payload) {
  return wire::BytesFieldSize(FlightData::kHeader, payload.metadata->size()) +
         wire::BytesFieldSize(FlightData::kBody, payload.body_length);
}

// The share of one frame that a payload fills.
double Load(const IpcPayload& payload) {
  return std::max(
      static_cast<double>(FrameSize(payload) + kLongestStamp) / FlightEncoder::kFrameBytes,
      static_cast<double>(payload.raw_body_length) / kExpandedFrameBytes);
}

int64_t RowsThatFit(int64_t rows, double load) {
  return std::max<int64_t>(1, static_cast<int64_t>(0.99 * static_cast<double>(rows) / load));
}

// This is the only copy of the rows before the socket.
arrow::Result<stream::Frame> Serialize(const IpcPayload& payload, int64_t rows) {
  const int64_t size = FrameSize(payload);
  if (size + kLongestStamp > wire::kMaxMessageBytes) {
    return arrow::Status::Invalid("a row takes ", size, " bytes, and a message holds 10 MiB");
  }
  return NewFrame(size, rows, [&](char* out) {
    const std::string_view header(*payload.metadata);
    out =
        std::ranges::copy(header, wire::PutBytesHead(out, FlightData::kHeader, header.size())).out;
    out = wire::PutBytesHead(out, FlightData::kBody, payload.body_length);
    for (const auto& buffer : payload.body_buffers) {
      const int64_t length = buffer ? buffer->size() : 0;
      if (length == 0) continue;
      out = std::copy_n(buffer->data_as<char>(), length, out);
      out = std::fill_n(out, arrow::bit_util::RoundUpToMultipleOf8(length) - length, '\0');
    }
  });
}

arrow::Result<std::shared_ptr<arrow::Buffer>> AlignedCopy(std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(bytes.size()));
  std::ranges::copy(bytes, buffer->mutable_data_as<char>());
  return buffer;
}

}  // namespace

arrow::Result<std::shared_ptr<FlightEncoder>> FlightEncoder::For(
    std::shared_ptr<arrow::Schema> schema, ArrowOptions::Compression compression) {
  if (!schema || schema->num_fields() == 0) return arrow::Status::Invalid("a stream needs columns");
  std::shared_ptr<FlightEncoder> encoder(new FlightEncoder);
  encoder->sent_schema_ = arrow::schema(SelfContained(schema->fields()), schema->metadata());
  if (arrow::ipc::DictionaryFieldMapper(*encoder->sent_schema_).num_fields() > 0) {
    return arrow::Status::Invalid("a dictionary inside a union cannot be sent");
  }
  encoder->schema_ = std::move(schema);
  encoder->options_.use_threads = false;
  if (compression != ArrowOptions::Compression::kNone) {
    const bool lz4 = compression == ArrowOptions::Compression::kLz4;
    ARROW_ASSIGN_OR_RAISE(
        encoder->options_.codec,
        arrow::util::Codec::Create(lz4 ? arrow::Compression::LZ4_FRAME : arrow::Compression::ZSTD));
  }
  return encoder;
}

arrow::Result<std::string> FlightEncoder::SchemaMessage() const {
  IpcPayload payload;
  ARROW_RETURN_NOT_OK(arrow::ipc::GetSchemaPayload(
      *sent_schema_, options_, arrow::ipc::DictionaryFieldMapper(*sent_schema_), &payload));
  return wire::BytesField(FlightData::kHeader, std::string_view(*payload.metadata));
}

arrow::Status FlightEncoder::Check(const arrow::RecordBatch& batch) const {
  if (!batch.schema()->Equals(*schema_)) {
    return arrow::Status::Invalid("the batch's schema is not the stream's: ",
                                  arrow::struct_(batch.schema()->fields())->ToString(), " against ",
                                  arrow::struct_(schema_->fields())->ToString());
  }
  if (batch.num_rows() == 0) return arrow::Status::Invalid("a batch needs at least one row");
  return batch.Validate();
}

arrow::Result<stream::Frames> FlightEncoder::Encode(
    const std::shared_ptr<arrow::RecordBatch>& batch) const {
  ARROW_ASSIGN_OR_RAISE(const auto plain, CastExactly(batch, sent_schema_));
  return Cut(*plain);
}

// Without compression a payload only points at the batch's buffers, so measuring one is cheap.
arrow::Result<stream::Frames> FlightEncoder::Cut(const arrow::RecordBatch& batch) const {
  IpcPayload payload;
  ARROW_RETURN_NOT_OK(arrow::ipc::GetRecordBatchPayload(batch, options_, &payload));
  const int64_t total = batch.num_rows();
  const int64_t usual = Load(payload) <= 1 ? total : RowsThatFit(total, Load(payload));

  stream::Frames frames;
  for (int64_t start = 0; start < total; start += frames.back().units) {
    int64_t rows = std::min(usual, total - start);
    for (int misses = 0; rows < total; ++misses) {
      payload = {};
      ARROW_RETURN_NOT_OK(
          arrow::ipc::GetRecordBatchPayload(*batch.Slice(start, rows), options_, &payload));
      if (rows == 1 || Load(payload) <= 1) break;
      // A second miss means that a few rows are large, and halving finds them sooner.
      rows = RowsThatFit(rows, std::max(Load(payload), misses > 0 ? 2.0 : 1.0));
    }
    ARROW_ASSIGN_OR_RAISE(frames.emplace_back(), Serialize(payload, rows));
  }
  return frames;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> FlightEncoder::Decode(
    const stream::Frame& frame) const {
  ARROW_ASSIGN_OR_RAISE(const FlightData data, wire::ParseFlightData(frame.bytes()));
  ARROW_ASSIGN_OR_RAISE(auto header, AlignedCopy(data.header));
  ARROW_ASSIGN_OR_RAISE(auto body, AlignedCopy(data.body));
  ARROW_ASSIGN_OR_RAISE(const auto message,
                        arrow::ipc::Message::Open(std::move(header), std::move(body)));
  const arrow::ipc::DictionaryMemo none;
  return arrow::ipc::ReadRecordBatch(*message, sent_schema_, &none, {.use_threads = false});
}

std::string FlightEncoder::Stamp(const stream::Frame& /*frame*/, int64_t offset) const {
  return wire::BytesField(FlightData::kAppMetadata, wire::EncodeOffsetId(offset));
}

stream::Result<stream::Frames> FlightEncoder::DropUnits(const stream::Frame& frame,
                                                        int64_t units) const {
  const auto batch = Decode(frame);
  auto rest = batch.ok() ? Cut(*(*batch)->Slice(units)) : batch.status();
  if (!rest.ok()) return stream::Error{stream::Error::Kind::kFatal, rest.status().message()};
  return std::move(rest).ValueUnsafe();
}

}  // namespace bowshot::ingest

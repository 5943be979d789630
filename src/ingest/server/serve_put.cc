// ServePut() of intake.h: Arrow over Flight's DoPut.

#include <utility>

#include <arrow/buffer.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "core/strings.h"
#include "ingest/server/intake.h"
#include "ingest/wire/flight.h"
#include "ingest/wire/ipc_preflight.h"
#include "ingest/wire/names.h"

namespace bowshot::server {
namespace {

// What the frames have shown so far.
struct Seen {
  std::optional<std::string> descriptor;  // A stock Flight client's, as a table's name.
  int64_t frames = 0;                     // After the schema.
  int64_t expanded_bytes = 0;             // Since the last batch.
  bool schema = false;
  arrow::Status failure;  // Of the call, as opposed to one that Arrow finds in a message.
};

// Gives Arrow's reader each frame's message, once its size is known to be within the limit.
class Frames final : public arrow::ipc::MessageReader {
 public:
  Frames(Intake& intake, Seen& seen) : intake_(intake), seen_(seen) {}

  arrow::Result<std::unique_ptr<arrow::ipc::Message>> ReadNextMessage() override {
    while (true) {
      auto frame = intake_.Receive();
      ARROW_RETURN_NOT_OK(seen_.failure = frame.status());
      if (!*frame) return nullptr;
      ARROW_ASSIGN_OR_RAISE(const auto data, wire::ParseFlightData(std::string_view(**frame)));
      if (data.descriptor && !seen_.schema) {
        ARROW_ASSIGN_OR_RAISE(const auto parts, wire::ParseDescriptor(*data.descriptor));
        seen_.descriptor = Join(std::vector<std::string>(parts.begin(), parts.end()), ".");
      }
      if (data.header.empty() && seen_.descriptor) continue;
      ARROW_RETURN_NOT_OK(Count(data));
      return Open(*frame, data);
    }
  }

 private:
  arrow::Status Count(const wire::FlightData& data) {
    if (!std::exchange(seen_.schema, true)) return arrow::Status::OK();
    const int64_t expected = seen_.frames++;
    if (seen_.descriptor) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const int64_t offset, wire::ParseOffsetId(data.app_metadata));
    if (offset == expected) return arrow::Status::OK();
    return arrow::Status::Invalid("NonIncrementalOffset: offset_id is ", offset, ", and ", expected,
                                  " was due");
  }

  arrow::Result<std::unique_ptr<arrow::ipc::Message>> Open(
      const std::shared_ptr<arrow::Buffer>& frame, const wire::FlightData& data) {
    ARROW_ASSIGN_OR_RAISE(const auto message, wire::PreflightMessage(data.header, data.body));
    if (message.expanded_bytes > kMaxExpandedBytes - seen_.expanded_bytes ||
        message.rows > kMaxExpandedBytes) {
      return seen_.failure = arrow::Status::CapacityError("a message expands to more than 64 MiB");
    }
    seen_.expanded_bytes += message.expanded_bytes;
    const int64_t body = message.body.empty() ? 0 : message.body.data() - frame->data_as<char>();
    return arrow::ipc::Message::Open(arrow::Buffer::FromString(std::string(message.header)),
                                     arrow::SliceBuffer(frame, body, std::ssize(message.body)));
  }

  Intake& intake_;
  Seen& seen_;
};

// Arrow reports damaged messages as errors of several kinds, which a client would try again.
arrow::Status Blame(const Seen& seen, const arrow::Status& status) {
  if (status.ok() || !seen.failure.ok()) return status.ok() ? status : seen.failure;
  return arrow::Status::Invalid(status.message());
}

}  // namespace

arrow::Status ServePut(Intake& intake) {
  Seen seen;
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.max_recursion_depth = 32;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  const auto reader =
      arrow::ipc::RecordBatchStreamReader::Open(std::make_unique<Frames>(intake, seen), options);
  ARROW_RETURN_NOT_OK(Blame(seen, reader.status()));
  const auto schema = (*reader)->schema();
  ARROW_ASSIGN_OR_RAISE(
      TableLog * log,
      intake.tables().Find(seen.descriptor.value_or(intake.call().Header(wire::kTableHeader)),
                           schema));
  ARROW_ASSIGN_OR_RAISE(const auto resume, intake.Attach(*log, *schema));

  // A stock client learns from the call's status alone that its rows are durable.
  const bool zerobus = !seen.descriptor;
  if (zerobus) ARROW_RETURN_NOT_OK(intake.call().Send(wire::EncodePutResult({.resume = resume})));
  intake.Acknowledge([zerobus](const Mark& durable, bool rotate) {
    return zerobus ? wire::EncodePutResult({durable.offset, durable.rows,
                                            rotate ? std::optional(kRotationMs) : std::nullopt})
                   : "";
  });
  while (true) {
    seen.expanded_bytes = 0;
    const auto batch = (*reader)->Next();
    ARROW_RETURN_NOT_OK(Blame(seen, batch.status()));
    if (!*batch) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(Blame(seen, (*batch)->ValidateFull()));
    // Dictionaries can grow from message to message.
    if (arrow::util::TotalBufferSize(**batch) > 2 * kMaxExpandedBytes)
      return arrow::Status::CapacityError("the dictionaries have grown past 64 MiB");
    ARROW_RETURN_NOT_OK(intake.Store(**batch, (*batch)->num_rows(), seen.frames - 1));
  }
}

}  // namespace bowshot::server

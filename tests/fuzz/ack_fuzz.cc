// The parsers of what an ingest server sends: whatever they accept must survive encoding.

#include "fuzzing.h"
#include "ingest/wire/ephemeral.h"
#include "ingest/wire/flight.h"
#include "ingest/wire/protobuf.h"
#include "ingest/wire/schema_mismatch.h"

namespace bowshot {
namespace {

void CheckPutResult(std::string_view message) {
  const auto ack = wire::ParsePutResult(message);
  if (!ack.ok()) return;
  Require(ack->offset >= -1 && ack->rows >= 0 && ack->close_after_ms.value_or(0) >= 0 &&
              ack->resume.value_or(0) >= 0,
          "counts are in range");
  Require(Require(wire::ParsePutResult(wire::EncodePutResult(*ack))) == *ack, "an ack round-trips");
}

template <typename Message, typename Value>
void CheckRoundTrip(const wire::Response& response, Value Message::* member) {
  const auto* message = std::get_if<Message>(&response);
  if (!message) return;
  const wire::Response again = Require(wire::ParseResponse(wire::EncodeResponse(*message)));
  Require(std::get<Message>(again).*member == message->*member, "a response round-trips");
}

}  // namespace

void Fuzz(std::string_view input) {
  CheckPutResult(input);
  CheckPutResult(wire::BytesField(1, input));
  if (const auto response = wire::ParseResponse(input); response.ok()) {
    CheckRoundTrip(*response, &wire::StreamCreated::resume);
    CheckRoundTrip(*response, &wire::RecordsDurable::offset);
    CheckRoundTrip(*response, &wire::CloseSignal::after_ms);
  }
  Require(wire::ParseSchemaMismatch(input).size() <= input.size(), "causes lie in the details");
  Require(wire::ParseSchemaMismatch(wire::EncodeSchemaMismatch("", input)) == input,
          "causes round-trip");
}

}  // namespace bowshot

// A Zerobus server that only acknowledges, so that a client's own cost shows: PORT

#include <string>
#include <thread>

#include <arrow/buffer.h>

#include "ingest/server/listener.h"
#include "ingest/wire/ephemeral.h"
#include "ingest/wire/flight.h"
#include "ingest/wire/ipc_preflight.h"
#include "ingest/wire/names.h"

namespace bowshot {
namespace {

arrow::Status Acknowledge(server::Call& call) {
  const bool put = call.method() == wire::kDoPutMethod;
  ARROW_RETURN_NOT_OK(call.SendHeaders());
  ARROW_RETURN_NOT_OK(call.Receive());
  ARROW_RETURN_NOT_OK(
      call.Send(put ? wire::EncodePutResult({}) : wire::EncodeResponse(wire::StreamCreated{"1"})));
  wire::FlightAck ack;
  for (int64_t acknowledged = -1;;) {
    ARROW_ASSIGN_OR_RAISE(const auto message, call.Receive());
    if (message) ++ack.offset;
    if (message && put) {
      ARROW_ASSIGN_OR_RAISE(const auto data, wire::ParseFlightData(std::string_view(*message)));
      ARROW_ASSIGN_OR_RAISE(const auto batch, wire::PreflightMessage(data.header, data.body));
      ack.rows += batch.rows;
    }
    // As a real server does, it answers for many small requests at once.
    const bool gather = message && !put && ack.offset - acknowledged < 1000 && call.Await({});
    if (!gather && ack.offset > acknowledged) {
      acknowledged = ack.offset;
      ARROW_RETURN_NOT_OK(call.Send(put ? wire::EncodePutResult(ack)
                                        : wire::EncodeResponse(wire::RecordsDurable{ack.offset})));
    }
    if (!message) return arrow::Status::OK();
  }
}

}  // namespace
}  // namespace bowshot

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const bowshot::server::Settings settings{.listen = {"127.0.0.1", std::stoi(argv[1])},
                                           .max_streams = 16};
  const auto listener = bowshot::server::Listener::Open(settings).ValueOrDie();
  while (auto call = listener->Accept()) {
    std::thread([call = std::move(call)] {
      call->Finish(bowshot::Acknowledge(*call).ok() ? 0 : 2, "", "");
    }).detach();
  }
}

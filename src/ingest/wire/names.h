#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// What clients and servers of Zerobus Ingest agree on, beside the messages.
namespace bowshot::wire {

inline constexpr std::string_view kDoPutMethod = "/arrow.flight.protocol.FlightService/DoPut";
inline constexpr std::string_view kEphemeralMethod = "/databricks.zerobus.Zerobus/EphemeralStream";
inline constexpr std::string_view kTokenPath = "/oidc/v1/token";

inline constexpr std::string_view kAuthorizationHeader = "authorization";  // "Bearer <token>"
inline constexpr std::string_view kTableHeader = "x-databricks-zerobus-table-name";
inline constexpr std::string_view kStatusDetailsTrailer = "grpc-status-details-bin";

// The service refuses a larger gRPC message.
inline constexpr int64_t kMaxMessageBytes = 10 << 20;

// Exactly once, version 1: an extension of both protocols.
//
// A producer numbers its units from 0, over all its calls. A unit is a row of DoPut, or an ingest
// request of EphemeralStream. Each call carries two more headers: the producer's name, and how
// many units it knows to be durable. A server that has the extension then
//   1. takes no more from any earlier call of this producer and table, and waits until all that it
//      took from them is either durable or lost for good;
//   2. answers `resume`, the greater of its own count and the header's, in the ready message or
//      the CreateIngestStreamResponse;
//   3. gives the call's first unit the number `resume`, and stores the count with the rows.
// The client sends from unit `resume` on. Acks still count from 0 on each call.
//
// Other servers ignore the headers, and other clients are never sent `resume`.
inline constexpr std::string_view kProducerHeader = "x-bowshot-producer";
inline constexpr std::string_view kDurableHeader = "x-bowshot-durable";  // In decimal.
inline constexpr size_t kProducerDigits = 32;  // Random, hexadecimal, in lower case.

}  // namespace bowshot::wire

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include <arrow/result.h>

#include "bowshot/ingest.h"
#include "ingest/client/dialer.h"
#include "ingest/stream/protocol.h"
#include "ingest/stream/stream.h"

// Joins the stream core, which knows nothing of Arrow, to the protocols and the public API.
namespace bowshot::ingest {

arrow::Status ToStatus(const stream::Outcome& outcome);

template <typename T>
arrow::Result<T> ToResult(stream::Result<T> result) {
  if (const auto* error = std::get_if<stream::Error>(&result)) return ToStatus(*error);
  return std::get<T>(std::move(result));
}

// The fatal error for a message that an ack model cannot accept.
stream::Error BadAck(std::string_view why);

// Returns a frame of `size` bytes, which `write` fills.
arrow::Result<stream::Frame> NewFrame(size_t size, int64_t units,
                                      const std::function<void(char*)>& write);

struct ProtocolParts {
  std::shared_ptr<const stream::Encoder> encoder;
  stream::AckModel read_ack = nullptr;
  Handshake handshake;
};

// Returns a stream that the server has accepted.
arrow::Result<std::unique_ptr<stream::Stream>> OpenCore(Destination destination,
                                                        ProtocolParts parts,
                                                        const StreamOptions& options,
                                                        int64_t max_items);

// As stream::Stream::Ingest(). An error of `encode` comes back as it is.
template <typename Encode>
arrow::Result<int64_t> Admit(stream::Stream& core, int64_t estimate, Encode encode) {
  arrow::Status encoding;
  auto offset = core.Ingest(estimate, [&]() -> stream::Result<stream::Frames> {
    stream::Frames frames;
    encoding = encode().Value(&frames);
    if (!encoding.ok()) return stream::Error{stream::Error::Kind::kMisuse};
    return frames;
  });
  ARROW_RETURN_NOT_OK(encoding);
  return ToResult(std::move(offset));
}

}  // namespace bowshot::ingest

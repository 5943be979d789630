#pragma once

#include <mutex>

#include "ingest/stream/state.h"

namespace bowshot::stream {

// Sends frames over one open call and applies its acks, until the call is over. Returns no error
// if it ended in order: for a rotation, or because the stream is ending. Lets go of the state's
// `lock` while it uses the wire.
Outcome RunSession(State& state, Wire& wire, std::unique_lock<std::mutex>& lock);

}  // namespace bowshot::stream

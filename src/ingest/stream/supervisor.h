#pragma once

#include "ingest/stream/state.h"

namespace bowshot::stream {

// The life of a stream's thread: opens calls and runs them, one after the other, until the stream
// ends or fails for good. Then it sets `state.end`.
void Supervise(State& state);

}  // namespace bowshot::stream

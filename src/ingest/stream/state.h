#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

#include "ingest/stream/ledger.h"
#include "ingest/stream/protocol.h"
#include "ingest/stream/settings.h"

namespace bowshot::stream {

// What a stream's callers and its one thread share.
struct State {
  const Protocol protocol;
  const Settings settings;

  std::mutex mutex;  // Guards all that follows.
  std::condition_variable changed;
  Ledger ledger;

  Wire* wire = nullptr;        // The open call, if there is one.
  bool wants_work = false;     // The thread sleeps, and would send a new frame at once.
  bool opened = false;         // A call has got past its handshake.
  bool ending = false;         // Drain the open call, and make no other.
  bool cancelled = false;      // End at once.
  std::stop_source interrupt;  // Cuts a handshake short. Fires with `ending` and `cancelled`.
  Outcome end;                 // Why the thread has finished, once it has.

  // Has the thread look at `ending` and `cancelled`, wherever it waits.
  void Alert() {
    interrupt.request_stop();
    if (wire) wire->Wake();
    changed.notify_all();
  }

  void OfferWork() {
    if (std::exchange(wants_work, false)) wire->Wake();
  }
};

}  // namespace bowshot::stream

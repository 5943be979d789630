#pragma once

namespace bowshot::cli {

// Sets up the memory of a process that only copies. Call first. The library leaves this to its
// host.
void TuneAllocator();

}  // namespace bowshot::cli

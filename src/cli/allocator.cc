#include "cli/allocator.h"

#include <cstdlib>

#include <malloc.h>

namespace bowshot::cli {

void TuneAllocator() {
  // Arrow's own default, mimalloc, takes huge pages and keeps freed ones: twice the peak memory,
  // and the kernel's time to zero them.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*replace=*/0);
  // Batches come and go in the same few sizes. Keep their pages, rather than fault them in again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
  // Merging the fast bins before each large block costs more than they save.
  mallopt(M_MXFAST, 0);
}

}  // namespace bowshot::cli

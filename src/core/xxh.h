#pragma once

// xxHash, compiled into its callers. GCC cannot force its inlining at -Og.
#ifndef NDEBUG
#define XXH_NO_INLINE_HINTS 1
#endif
#define XXH_INLINE_ALL
#include <xxhash.h>

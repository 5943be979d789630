// What the floor programs share. They stop at the first error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

namespace bowshot::bench {

inline void Require(bool condition, const char* message) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", message);
  std::_Exit(EXIT_FAILURE);
}

// Splits [begin, end) evenly, and reads each part on a thread of its own.
inline void ReadInParallel(int64_t begin, int64_t end, int64_t parts,
                           const std::function<void(int64_t begin, int64_t end)>& read) {
  const auto bound = [&](int64_t part) { return begin + ((end - begin) * part / parts); };
  std::vector<std::jthread> threads;
  threads.reserve(parts);
  for (int64_t part = 0; part < parts; ++part) {
    threads.emplace_back(read, bound(part), bound(part + 1));
  }
}

}  // namespace bowshot::bench

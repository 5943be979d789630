#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "bowshot/copy.h"

namespace bowshot {

class Context;

// Adds up what the workers have moved, and reports it a few times a second. Thread-safe.
class ProgressMeter {
 public:
  // `expected_bytes` is the sum of the splits' estimates.
  ProgressMeter(Context& context, int64_t expected_bytes);

  void Moved(int64_t rows, int64_t bytes);

  // Replaces the estimate of a part of the source with what it really held.
  void Correct(int64_t estimated_bytes, int64_t real_bytes);

  Progress total() const;

 private:
  Context& context_;
  mutable std::mutex mutex_;
  Progress progress_;
  const int64_t expected_bytes_;
  int64_t finished_estimate_ = 0;
  int64_t finished_bytes_ = 0;
  std::chrono::steady_clock::time_point reported_;
};

}  // namespace bowshot

#include "engine/progress_meter.h"

#include <algorithm>

#include "core/context.h"

namespace bowshot {

ProgressMeter::ProgressMeter(Context& context, int64_t expected_bytes)
    : context_(context),
      expected_bytes_(expected_bytes),
      reported_(std::chrono::steady_clock::now()) {}

void ProgressMeter::Moved(int64_t rows, int64_t bytes) {
  constexpr std::chrono::milliseconds kInterval(100);
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  progress_.rows += rows;
  progress_.bytes += bytes;
  if (now - reported_ < kInterval) return;
  reported_ = now;
  if (expected_bytes_ > 0) {
    // The finished parts show how far off the estimates are.
    const double scale = finished_bytes_ > 0 ? 1.0 * finished_estimate_ / finished_bytes_ : 1;
    const double done = finished_estimate_ + scale * (progress_.bytes - finished_bytes_);
    progress_.fraction = std::clamp(done / expected_bytes_, progress_.fraction, 0.99);
  }
  context_.ReportProgress(progress_);
}

void ProgressMeter::Correct(int64_t estimated_bytes, int64_t real_bytes) {
  const std::lock_guard lock(mutex_);
  finished_estimate_ += estimated_bytes;
  finished_bytes_ += real_bytes;
}

Progress ProgressMeter::total() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

}  // namespace bowshot

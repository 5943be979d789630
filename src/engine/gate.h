#pragma once

#include <string>

#include <arrow/result.h>

#include "bowshot/job.h"
#include "core/lane.h"

namespace bowshot {

struct LaneChoice {
  Lane lane = Lane::kArrow;
  std::string reason;
  bool fell_back = false;  // The arrow lane was wanted and cannot be had.
};

// Picks the lane of one end, before any row moves.
arrow::Result<LaneChoice> ChooseLane(LaneSwitch setting, const LaneOffer& offer);

}  // namespace bowshot

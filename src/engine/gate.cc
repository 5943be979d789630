#include "engine/gate.h"

namespace bowshot {

arrow::Result<LaneChoice> ChooseLane(LaneSwitch setting, const LaneOffer& offer) {
  if (setting == LaneSwitch::kOff && offer.has_rows_lane) {
    return LaneChoice{.lane = Lane::kRows, .reason = "the arrow lane is switched off"};
  }
  const std::string& obstacle =
      offer.connection_obstacle.empty() ? offer.schema_obstacle : offer.connection_obstacle;
  if (obstacle.empty()) return LaneChoice{.lane = Lane::kArrow, .reason = offer.bulk};
  if (!offer.has_rows_lane) return arrow::Status::Invalid(obstacle);
  if (setting == LaneSwitch::kForce) {
    return arrow::Status::Invalid("the arrow lane is forced, but ", obstacle,
                                  ". --lane auto would use the rows lane");
  }
  return LaneChoice{.lane = Lane::kRows, .reason = obstacle, .fell_back = true};
}

}  // namespace bowshot

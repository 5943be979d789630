#include "engine/gate.h"

#include "testing.h"

namespace bowshot {
namespace {

TEST(Gate, PicksALaneAndSaysWhy) {
  using enum LaneSwitch;
  const LaneOffer file{.bulk = "Parquet"};
  const LaneOffer unfit_file{.bulk = "Parquet", .schema_obstacle = "a union"};
  const LaneOffer server{.bulk = "COPY", .has_rows_lane = true};
  const LaneOffer old_server{"COPY", true, "no COPY", "an odd type"};
  const LaneOffer odd_schema{"COPY", true, "", "an odd type"};
  const struct {
    LaneSwitch setting;
    LaneOffer offer;
    std::string outcome;
  } cases[] = {
      {kAuto, file, "arrow: Parquet"},
      {kForce, file, "arrow: Parquet"},
      {kOff, file, "arrow: Parquet"},
      {kAuto, unfit_file, "error: a union"},
      {kAuto, server, "arrow: COPY"},
      {kForce, server, "arrow: COPY"},
      {kOff, server, "rows: the arrow lane is switched off"},
      {kAuto, old_server, "fell back to rows: no COPY"},
      {kForce, old_server, "error: the arrow lane is forced, but no COPY"},
      {kOff, old_server, "rows: the arrow lane is switched off"},
      {kAuto, odd_schema, "fell back to rows: an odd type"},
      {kForce, odd_schema, "error: the arrow lane is forced, but an odd type"},
  };
  for (const auto& c : cases) {
    const auto choice = ChooseLane(c.setting, c.offer);
    const std::string outcome =
        !choice.ok() ? "error: " + ErrorOf(choice)
                     : std::string(choice->fell_back ? "fell back to " : "") +
                           (choice->lane == Lane::kArrow ? "arrow: " : "rows: ") + choice->reason;
    EXPECT_THAT(outcome, testing::StartsWith(c.outcome));
  }
}

}  // namespace
}  // namespace bowshot

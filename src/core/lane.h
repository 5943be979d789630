#pragma once

#include <string>

namespace bowshot {

// How one end moves its rows: through its bulk interface, or by plain SELECT or INSERT.
enum class Lane { kArrow, kRows };

// What one end tells the gate. An obstacle is a reason why the arrow lane cannot be used.
struct LaneOffer {
  std::string bulk;  // Names the bulk interface, such as "binary COPY".
  bool has_rows_lane = false;
  std::string connection_obstacle;  // Stage 1: the server, driver, mode or options.
  std::string schema_obstacle;      // Stage 2: a column's type.
};

}  // namespace bowshot

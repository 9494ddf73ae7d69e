// From a goal to a trajectory. Every trajectory ends at rest in known free space, so a drone that
// gets no other is safe.
#pragma once

#include <optional>

#include "zlr_flight/search.hpp"
#include "zlr_flight/yaw.hpp"

namespace zlr {

struct Plan {
  std::optional<Trajectory> trajectory;  // none if no safe one was found
  double shortfall;                      // metres from the nearest reachable place to the goal
  double length;                         // of the way there, as far as it is known to be free
  bool goes_all_the_way;                 // or else stops at the horizon, or before the unknown
  Polyline way;                          // all of it
};

// The next stretch of the way. If that way ends short of the goal, the drone looks at the goal;
// if it leads into the unknown, the drone stops before that and looks at what is in its way.
// `earlier` is the way of the last plan to the same goal, if there is one.
Plan plan(const Surroundings& around, const Setpoint& start, const Vec3& goal, double yaw,
          YawMode mode, const Polyline& earlier);

// The safest way to give up a trajectory that has a conflict ahead; perhaps that trajectory itself.
Trajectory give_up(const Surroundings& around, const Trajectory& current);

// From rest, a turn and a climb on the spot. The map is not consulted.
Trajectory on_the_spot(const Surroundings& around, const Setpoint& start, double yaw, double climb);

constexpr double kNearEnough = 0.7;  // a place this near a goal stands for it

}  // namespace zlr

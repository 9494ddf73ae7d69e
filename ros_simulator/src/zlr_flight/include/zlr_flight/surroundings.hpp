// What a plan must respect, and the one test of whether it does.
#pragma once

#include "zlr_flight/distance_field.hpp"
#include "zlr_flight/trajectory.hpp"

namespace zlr {

// Metres from a drone's centre: the least that a plan may keep, what the searches keep, and what
// the optimiser aims for. A door of 1.2 m is the narrowest that is flown.
struct Margins {
  double least, searched, wanted;
};
constexpr Margins kWall{0.40, 0.44, 0.7}, kTeammate{0.85, 1.05, 1.3};

// What the vehicle must stay within: speed and acceleration as norms, and the yaw rate.
struct Limits {
  double speed, acceleration, yaw_rate;

  // The controller overshoots an acceleration, and the more so the faster that changes.
  double jerk() const { return 1.5 * acceleration; }
  Limits commanded() const { return {0.97 * speed, 0.8 * acceleration, 0.93 * yaw_rate}; }
  // Searches and the optimiser aim lower still, because the optimiser's limits are soft.
  Limits aimed() const { return {0.93 * speed, 0.75 * acceleration, 0.93 * yaw_rate}; }
};

struct Surroundings {
  const DistanceField& field;
  const Teammates& teammates;
  Limits limits;
  double time;  // at which the plan starts

  // When a path first comes too near a wall, the unknown or a teammate; infinity if it never
  // does. One that starts too near may go on if it comes no nearer. Paths hover at their ends.
  double first_conflict(const Spline<Vec3>& path, double start) const;

  bool within_limits(const Spline<Vec3>& path) const;
};

}  // namespace zlr

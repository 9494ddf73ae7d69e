// What a plan must respect, and the one test of whether it does.
#pragma once

#include "zlr_flight/column_map.hpp"
#include "zlr_flight/trajectory.hpp"

namespace zlr {

// Metres from a drone's centre: the least that a plan may keep, what the searches keep, within what
// the optimiser pushes hard, and what it aims for.
struct Margins {
  double least, searched, pressed, wanted;
};

// What the vehicle must stay within. Speed and acceleration bound the norm, or else each axis.
struct Limits {
  double speed, acceleration, yaw_rate;
  bool per_axis;

  template <class Vector>
  double size(const Vector& motion) const {
    return per_axis ? motion.cwiseAbs().maxCoeff() : motion.norm();
  }
  // The controller overshoots an acceleration, and the more so the faster that changes.
  double jerk() const { return 1.5 * acceleration; }
  Limits commanded() const { return {0.97 * speed, 0.8 * acceleration, 0.93 * yaw_rate, per_axis}; }
  // Searches and the optimiser aim lower still, because the optimiser's limits are soft.
  Limits aimed() const { return {0.93 * speed, 0.75 * acceleration, 0.93 * yaw_rate, per_axis}; }
};

struct Vehicle {
  double radius, margin;  // of the body, and the least that is kept beyond it
  Limits limits;
  double fov, range;  // of the sensor

  Margins wall_margins() const {
    const double least = radius + margin;
    return {least, least + 0.005, least + 0.13, least + 0.34};
  }
  Margins teammate_margins() const {
    const double least = 2 * (radius + margin) + 0.13;
    return {least, least + 0.2, least + 0.25, least + 0.45};
  }
};

struct Surroundings : Vehicle {
  Surroundings(const ColumnMap& map, Teammates teammates, const Vehicle& vehicle, double time)
      : Vehicle(vehicle),
        map(map),
        field(map.field()),
        teammates(std::move(teammates)),
        wall(vehicle.wall_margins()),
        teammate(vehicle.teammate_margins()),
        time(time) {}

  const ColumnMap& map;
  const DistanceField& field;
  Teammates teammates;
  Margins wall, teammate;
  double time;  // at which the plan starts

  // The clearance needed so far from a start that had `first`. A drone that starts too near may go
  // on if it comes no nearer, and one that seems to touch must draw away.
  double needed(double first, double metres) const {
    return std::min(first - 1e-3 + (first < radius) * 0.3 * metres, wall.least);
  }

  // When a path first comes too near a wall, the unknown or a teammate; infinity if it never
  // does. Paths hover at their ends.
  double first_conflict(const Spline<Vec3>& path, double start) const;

  bool within_limits(const Spline<Vec3>& path) const;
};

}  // namespace zlr

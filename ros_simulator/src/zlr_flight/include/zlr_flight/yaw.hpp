// Where the camera looks during a flight.
#pragma once

#include <optional>

#include "zlr_flight/surroundings.hpp"

namespace zlr {

enum class YawMode {
  kGoal,   // the last yaw, at once
  kPath,   // where the path will be in two seconds
  kSweep,  // the most that is unknown, for the time spent turning; along the path in a tight place
};

// Turns to `last` just in time. The spline keeps the yaw rate's limit, so it may outlast the path.
Spline<double> plan_yaw(const Surroundings& around, const Spline<Vec3>& path,
                        const Motion<double>& start, std::optional<double> last, YawMode mode);

}  // namespace zlr

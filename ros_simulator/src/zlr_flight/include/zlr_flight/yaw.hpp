// Where the camera looks during a flight.
#pragma once

#include <optional>

#include "zlr_flight/trajectory.hpp"

namespace zlr {

// Looks at where the path will be in two seconds and turns to `last` just in time, or else turns to
// it at once. The spline never turns faster than `rate`, so it may outlast the path.
Spline<double> plan_yaw(const Spline<Vec3>& path, const Motion<double>& start,
                        std::optional<double> last, double rate, bool looks_ahead);

}  // namespace zlr

#include "zlr_flight/yaw.hpp"

namespace zlr {
namespace {

constexpr double kStep = 0.25, kLookAhead = 2;  // seconds
constexpr double kTooShort = 0.3;               // metres of flight that give no direction

}  // namespace

// A spline turns no faster than its control points do, so limiting those is enough.
Spline<double> plan_yaw(const Spline<Vec3>& path, const Motion<double>& start,
                        std::optional<double> last, double rate, bool looks_ahead) {
  Spline<double> yaw{start.opening(kStep), kStep};
  const double most = rate * kStep;
  for (double turn = yaw.points[2] - yaw.points[1];;) {
    const double time = (yaw.points.size() - 1) * kStep, before = yaw.points.back();
    const Vec2 ahead = (path.at(time + kLookAhead).position - path.at(time).position).head<2>();
    double aim = ahead.norm() > kTooShort ? bearing(ahead) : last.value_or(before);
    if (last) {
      const double leeway = looks_ahead * rate * std::max(path.duration() - 2 * kStep - time, 0.);
      aim = *last + std::clamp(wrapped(aim - *last), -leeway, leeway);
    }
    // Reversing takes two steps: at once would ask the rotors for more torque than they have.
    turn = std::clamp(std::clamp(wrapped(aim - before), turn - most, turn + most), -most, most);
    yaw.points.push_back(before + turn);
    if (time >= path.duration() - 2 * kStep && std::abs(wrapped(aim - before - turn)) < 1e-9) break;
  }
  yaw.points.resize(yaw.points.size() + 2, yaw.points.back());
  return yaw;
}

}  // namespace zlr

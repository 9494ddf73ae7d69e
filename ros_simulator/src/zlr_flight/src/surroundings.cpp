#include "zlr_flight/surroundings.hpp"

namespace zlr {
namespace {

constexpr double kSampleStep = 0.05;  // seconds
constexpr double kSlack = 1e-3;

}  // namespace

double Surroundings::first_conflict(const Spline<Vec3>& path, double start) const {
  const Vec2 here = path.at(time - start).position.head<2>();
  const double first = field.clearance(here);
  const double apart = std::min(separation(teammates, here, time) - kSlack, teammate.least);
  double last = start + path.duration();
  for (const Trajectory& other : teammates) last = std::max(last, other.stop());
  for (double moment = time; moment < last + kSampleStep; moment += kSampleStep) {
    const Vec2 at = path.at(moment - start).position.head<2>();
    const double moved = (at - here).norm();  // standing still hits no wall
    if ((moved > kSlack && field.clearance(at) < needed(first, moved)) ||
        separation(teammates, at, moment) < apart)
      return moment;
  }
  return kInfinity;
}

bool Surroundings::within_limits(const Spline<Vec3>& path) const {
  const Limits most = limits.commanded();
  const double gap = path.step / 4;
  for (int quarter = 1; quarter <= 4 * path.spans(); ++quarter) {
    const Motion<Vec3> before = path.at((quarter - 1) * gap), motion = path.at(quarter * gap);
    const double jerk = most.size(motion.acceleration - before.acceleration) / gap;
    if (!(most.size(motion.velocity) <= most.speed && jerk <= most.jerk() &&
          most.size(motion.acceleration) <= most.acceleration))
      return false;
  }
  return true;
}

}  // namespace zlr

#include "zlr_flight/planner.hpp"

#include "zlr_flight/optimiser.hpp"
#include "zlr_flight/yaw.hpp"

namespace zlr {
namespace {

constexpr double kHorizons[] = {7, 3.5, 1.5};  // metres; a shorter one is tried if a longer fails
constexpr double kShortFlight = 1.5;           // needs no kinodynamic search
constexpr double kRejoinAt = 15;               // metres along an earlier way
constexpr double kBrakingStep = 0.4;           // seconds

double length_of(const Polyline& path) {
  double length = 0;
  for (size_t k = 1; k < path.size(); ++k) length += (path[k] - path[k - 1]).norm();
  return length;
}

Vec2 along(const Polyline& path, double metres) {
  for (size_t k = 1; k < path.size(); ++k) {
    const Vec2 leg = path[k] - path[k - 1];
    if (metres < leg.norm()) return path[k - 1] + metres * leg.normalized();
    metres -= leg.norm();
  }
  return path.back();
}

// A long way is searched once, and after that only as far as it takes to rejoin it.
Polyline find_way(const Surroundings& around, const Vec2& start, const Vec2& goal,
                  const Polyline& earlier) {
  if (length_of(earlier) > 2 * kRejoinAt) {
    const Vec2 junction = along(earlier, kRejoinAt);
    Polyline way = geometric_search(around, start, junction);
    if (!way.empty() && (way.back() - junction).norm() < kNearEnough &&
        length_of(way) < 1.2 * kRejoinAt) {
      double flown = 0;
      for (size_t k = 1; k < earlier.size(); ++k)
        if ((flown += (earlier[k] - earlier[k - 1]).norm()) > kRejoinAt) way.push_back(earlier[k]);
      return way;
    }
  }
  return geometric_search(around, start, goal);
}

// Speeds up, cruises and stops along the first `length` metres of a path.
Seed seed_along(const Polyline& path, double length, const Motion<Vec3>& start, double climb,
                const Limits& limits) {
  const double a = limits.acceleration;
  const Vec2 ahead = (along(path, std::min(length, 1.)) - path.front()).normalized();
  const double first =
      std::clamp(start.velocity.head<2>().dot(ahead), 0., std::sqrt(2 * a * length));
  const double top = std::clamp(std::sqrt(a * length + square(first) / 2), 1e-3, limits.speed);
  const double rise = std::max(top - first, 0.) / a, fall = top / a;
  const double flight = (length + a * (square(rise) + square(fall)) / 2) / top;
  const double swerve = (start.velocity.head<2>() - first * ahead).norm() / a;
  const double vertical = std::abs(climb) / limits.speed + 2 * std::sqrt(std::abs(climb) / a);
  const double duration = std::max(flight + swerve, vertical) + 1;  // the jerk is finite too
  return Seed::sampled(duration, [&](double time) {
    const double t = time * flight / duration;
    const double lost =
        square(rise) - square(std::max(rise - t, 0.)) + square(std::max(t - flight + fall, 0.));
    return along(path, std::min(top * t - a * lost / 2, length));
  });
}

// As in RACER, a middling flight is seeded by the kinodynamic search and any other by the path.
// Here each also stands in when the other fails.
std::optional<Spline<Vec3>> fly_along(const Surroundings& around, const Motion<Vec3>& start,
                                      const Polyline& path, double length, double height,
                                      bool search_first) {
  for (const bool search : {search_first, !search_first}) {
    const std::optional<Seed> seed =
        search
            ? kinodynamic_search(around, path.front(), start.velocity.head<2>(),
                                 along(path, length))
            : seed_along(path, length, start, height - start.position.z(), around.limits.aimed());
    if (!seed) continue;
    if (auto spline = Optimiser(around, start, *seed, height).solve()) return spline;
  }
  return std::nullopt;
}

Spline<Vec3> straight_stop(const Motion<Vec3>& start, const Limits& limits) {
  Spline<Vec3> path{start.opening(kBrakingStep), kBrakingStep};
  const double most = limits.acceleration * square(kBrakingStep);
  Vec3 stride = path.points[2] - path.points[1];
  for (double share = 0.5; stride.norm() > 1e-9; share = 1) {  // eased in, for the controller
    stride -= std::min(stride.norm(), share * most) * stride.normalized();
    path.points.push_back(path.points.back() + stride);
  }
  path.points.resize(path.points.size() + 2, path.points.back());
  return path;
}

Trajectory with_yaw(const Surroundings& around, const Setpoint& start, const Spline<Vec3>& path,
                    std::optional<double> last, bool looks_ahead = true) {
  const double rate = around.limits.commanded().yaw_rate;
  return {around.time, path, plan_yaw(path, start.yaw, last, rate, looks_ahead)};
}

}  // namespace

Plan plan(const Surroundings& around, const Setpoint& start, const Vec3& goal, double yaw,
          bool looks_ahead, const Polyline& earlier) {
  if (!goal.allFinite() || !std::isfinite(yaw) || !start.position.allFinite())
    throw std::invalid_argument("a plan needs a finite start and goal");
  const Polyline path = find_way(around, start.position.head<2>(), goal.head<2>(), earlier);
  if (path.empty()) return {std::nullopt, kInfinity, 0, false, {}};
  const Vec2 rest = goal.head<2>() - path.back();
  const double length = length_of(path);
  for (const double horizon : kHorizons) {
    if (horizon != kHorizons[0] && horizon >= length) continue;
    const bool whole = length <= horizon;
    const auto spline = fly_along(around, start, path, std::min(length, horizon), goal.z(),
                                  whole && length >= kShortFlight);
    if (!spline) continue;
    std::optional<double> last;
    if (whole || !looks_ahead) last = rest.norm() > kNearEnough ? bearing(rest) : yaw;
    return {with_yaw(around, start, *spline, last, looks_ahead), rest.norm(), length, whole, path};
  }
  return {std::nullopt, rest.norm(), length, false, path};
}

Trajectory give_up(const Surroundings& around, const Trajectory& current) {
  const Setpoint start = current.at(around.time);
  const Spline<Vec3> straight = straight_stop(start, around.limits.aimed());
  // The optimiser bends a stop away from whatever is near.
  const Seed seed = Seed::sampled(straight.duration() + 1, [&](double time) -> Vec2 {
    return straight.at(time).position.head<2>();
  });
  const auto bent = Optimiser(around, start, seed, start.position.z()).solve();
  if (bent) return with_yaw(around, start, *bent, std::nullopt);
  const bool stopping_helps = around.first_conflict(straight, around.time) >=
                              around.first_conflict(current.path, current.start);
  return stopping_helps ? with_yaw(around, start, straight, std::nullopt) : current;
}

Trajectory on_the_spot(const Surroundings& around, const Setpoint& start, double yaw,
                       double climb) {
  // Equal strides of the control points keep the speed, the acceleration and the jerk in bounds.
  const Limits limits = around.limits.aimed();
  const double stride = std::min({limits.speed, limits.acceleration, limits.jerk() / 2});
  const int strides = std::max(int(std::ceil(std::abs(climb) / stride)), 1);
  Spline<Vec3> path{{}, climb ? 1 : 0.1};
  for (int k = -2; k <= strides + 2; ++k)
    path.points.push_back(start.position + Vec3(0, 0, climb * std::clamp(k, 0, strides) / strides));
  return with_yaw(around, start, path, yaw, false);
}

}  // namespace zlr

#include "zlr_flight/planner.hpp"

#include "zlr_flight/optimiser.hpp"

namespace zlr {
namespace {

constexpr double kHorizons[] = {7, 3.5, 1.5};  // metres; a shorter one is tried if a longer fails
constexpr double kShortFlight = 1.5;           // needs no kinodynamic search
constexpr double kRejoinAt = 15;               // metres along an earlier way
constexpr double kBrakingStep = 0.4;           // seconds
constexpr double kCreepStep = 0.6, kCreepSpeed = 0.25;  // seconds; and m/s for each m/s² allowed
constexpr double kLastStep = 0.5;                       // metres of a way that are not worth a look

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

// The metres of a way that are known to be free.
double known_length(const Surroundings& around, const Polyline& path) {
  const double first = around.field.clearance(path.front()), step = around.field.spacing();
  const double length = std::min(length_of(path), 2 * kHorizons[0]);
  for (double flown = step; flown < length; flown += step) {
    const Vec2 at = along(path, flown);
    const double sure = around.field.clearance(at);
    if (sure < around.needed(first, flown) && sure < around.map.walls().clearance(at) - 1e-3)
      return std::max(flown - 2 * step, 0.);
  }
  return length_of(path);
}

// From where the known way ends: along the way, or at the very thing that stops the drone.
double yaw_to_open(const Surroundings& around, const Polyline& path, double known) {
  const Vec2 end = along(path, known);
  if (known > kLastStep) return bearing(along(path, known + 1.5) - end);
  const Vec2 beyond = along(path, known + 2 * around.field.spacing());
  Vec2 away;
  const double room = around.field.clearance(beyond, &away);
  return bearing(beyond - (room + around.field.spacing()) * away.normalized() - end);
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

// From rest, slowly along the path itself, for a gap too tight for the optimiser. If rounding the
// corners is too much, it flies the first leg alone.
std::optional<Spline<Vec3>> creep(const Surroundings& around, const Motion<Vec3>& start,
                                  const Polyline& path, double length) {
  if (start.velocity.norm() > 1e-6) return std::nullopt;
  const double stride = std::min(kCreepSpeed * around.limits.acceleration * kCreepStep,
                                 around.limits.speed * kCreepStep / 2);
  const double first_leg = (path[1] - path[0]).norm();
  for (const double metres : {std::min(length, kShortFlight), std::min(length, first_leg)}) {
    Spline<Vec3> spline{{}, kCreepStep};
    const int strides = std::max(int(std::ceil(metres / stride)), 1);
    for (int k = -2; k <= strides + 2; ++k) {
      const Vec2 at = along(path, metres * std::clamp(k, 0, strides) / strides);
      spline.points.emplace_back(at.x(), at.y(), start.position.z());
    }
    if (around.within_limits(spline) && around.first_conflict(spline, around.time) == kInfinity)
      return spline;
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
                    std::optional<double> last, YawMode mode = YawMode::kPath) {
  return {around.time, path, plan_yaw(around, path, start.yaw, last, mode)};
}

}  // namespace

Plan plan(const Surroundings& around, const Setpoint& start, const Vec3& goal, double yaw,
          YawMode mode, const Polyline& earlier) {
  if (!goal.allFinite() || !std::isfinite(yaw) || !start.position.allFinite())
    throw std::invalid_argument("a plan needs a finite start and goal");
  const Polyline path = find_way(around, start.position.head<2>(), goal.head<2>(), earlier);
  if (path.empty()) return {std::nullopt, kInfinity, 0, false, {}};
  const double length = known_length(around, path);
  const Vec2 end = along(path, length);
  const bool is_known = length > length_of(path) - kLastStep;
  const Vec2 rest = goal.head<2>() - (is_known ? end : path.back());
  const double final_yaw = !is_known                   ? yaw_to_open(around, path, length)
                           : rest.norm() > kNearEnough ? bearing(rest)
                                                       : yaw;
  const auto flying = [&](const Spline<Vec3>& spline, bool whole) -> Plan {
    std::optional<double> last;
    if (whole || mode == YawMode::kGoal) last = final_yaw;
    return {with_yaw(around, start, spline, last, mode), rest.norm(), length, whole && is_known,
            path};
  };
  for (const double horizon : kHorizons) {
    if (horizon != kHorizons[0] && horizon >= length) continue;
    const bool whole = length <= horizon;
    const auto spline = fly_along(around, start, path, std::min(length, horizon), goal.z(),
                                  whole && length >= kShortFlight);
    // The optimiser may give up before a gap, and stay where it is.
    if (spline &&
        (spline->points.back().head<2>() - along(path, std::min(length, horizon))).norm() <
            std::max(std::min(length / 2, kLastStep), 0.15))
      return flying(*spline, whole);
  }
  if (const auto spline = creep(around, start, path, length))
    return flying(*spline, (spline->points.back().head<2>() - end).norm() < 1e-6);
  if (!is_known && start.velocity.norm() < 1e-6)
    return {on_the_spot(around, start, final_yaw, 0), rest.norm(), length, false, path};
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
  return with_yaw(around, start, path, yaw, YawMode::kGoal);
}

}  // namespace zlr

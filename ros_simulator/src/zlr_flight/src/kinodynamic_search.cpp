#include <queue>
#include <set>

#include "zlr_flight/search.hpp"

namespace zlr {
namespace {

constexpr double kHold = 0.8;     // seconds that an acceleration is held
constexpr double kTimeCost = 10;  // per second, beside the squared acceleration
constexpr double kGreed = 3;      // the heuristic's weight
constexpr double kShotRange = 2;  // metres from which a direct flight to the target is tried
constexpr double kPlaceBin = 0.2, kVelocityBin = 0.4;  // states that share both bins are one
constexpr int kMostExpansions = 250;

struct Cubic {
  Vec2 position, velocity, acceleration, jerk;
  double duration;

  Vec2 position_at(double t) const {
    return position + t * (velocity + t / 2 * (acceleration + t / 3 * jerk));
  }
  Vec2 velocity_at(double t) const { return velocity + t * (acceleration + t / 2 * jerk); }
};

struct Node {
  Cubic leg;          // from its parent
  double time, cost;  // at the leg's end
  int parent;
};

// The quickest cubic to a stop at the target that keeps the limits.
std::optional<Cubic> shot(const Vec2& from, const Vec2& velocity, const Vec2& target,
                          const Limits& limits) {
  for (double t = 0.4; t < 6; t += 0.2) {
    const Vec2 first = (6 * (target - from) - 4 * t * velocity) / (t * t);
    const Vec2 last = (2 * t * velocity - 6 * (target - from)) / (t * t);
    const Cubic cubic{from, velocity, first, (last - first) / t, t};
    if (std::max(limits.size(first), limits.size(last)) <= limits.acceleration &&
        limits.size(cubic.velocity_at(t / 2)) <= limits.speed)
      return cubic;
  }
  return std::nullopt;
}

// Seconds to fly to the target and stop, were nothing in the way.
double time_to_go(const Vec2& offset, const Vec2& velocity, const Limits& limits) {
  const Vec2 change = limits.speed * offset.normalized() - velocity;
  const double ramps = (change.squaredNorm() + square(limits.speed)) / (2 * limits.acceleration);
  return (offset.norm() + ramps) / limits.speed;
}

Seed seed_of(const std::vector<Node>& nodes) {
  return Seed::sampled(nodes.back().time, [&](double time) {
    const Node* node = &nodes.back();
    while (node->parent > 0 && nodes[node->parent].time > time) node = &nodes[node->parent];
    return node->leg.position_at(time - nodes[node->parent].time);
  });
}

}  // namespace

std::optional<Seed> kinodynamic_search(const Surroundings& around, const Vec2& start,
                                       const Vec2& velocity, const Vec2& target) {
  const Limits limits = around.limits.aimed();
  const double wall = std::min(around.wall.searched, around.field.clearance(start) - 0.01);
  const double apart =
      std::min(around.teammate.searched, separation(around.teammates, start, around.time) - 0.01);
  const auto is_safe = [&](const Cubic& leg, double begins) {
    for (double t = leg.duration; t > 1e-6; t -= 0.16) {
      const Vec2 at = leg.position_at(t);
      if (around.field.clearance(at) < wall ||
          separation(around.teammates, at, around.time + begins + t) < apart)
        return false;
    }
    return true;
  };

  const Vec2 zero = Vec2::Zero();
  std::vector<Node> nodes{{{start, velocity, zero, zero, 0}, 0, 0, -1}};
  std::priority_queue<std::pair<double, int>> open;  // by negated estimate
  std::set<std::array<long, 4>> entered;
  open.emplace(0, 0);
  for (int expansions = 0; !open.empty() && expansions < kMostExpansions; ++expansions) {
    const int index = open.top().second;
    open.pop();
    const Node node = nodes[index];
    const Vec2 here = node.leg.position_at(node.leg.duration);
    const Vec2 moving = node.leg.velocity_at(node.leg.duration);
    if ((target - here).norm() < kShotRange) {
      if (const auto last = shot(here, moving, target, limits); last && is_safe(*last, node.time)) {
        nodes.push_back({*last, node.time + last->duration, 0, index});
        return seed_of(nodes);
      }
    }
    for (int k = 0; k < 25; ++k) {
      const Vec2 share(k % 5 / 2. - 1, k / 5 / 2. - 1);
      const Vec2 push = limits.acceleration * share / std::max(limits.size(share), 1.);
      const Cubic leg{here, moving, push, zero, kHold};
      const Vec2 p = leg.position_at(kHold), v = leg.velocity_at(kHold);
      const std::array<long, 4> bin{std::lround(p.x() / kPlaceBin), std::lround(p.y() / kPlaceBin),
                                    std::lround(v.x() / kVelocityBin),
                                    std::lround(v.y() / kVelocityBin)};
      if (limits.size(v) > around.limits.speed || entered.count(bin) || !is_safe(leg, node.time))
        continue;
      entered.insert(bin);
      const double cost = node.cost + (leg.acceleration.squaredNorm() + kTimeCost) * kHold;
      nodes.push_back({leg, node.time + kHold, cost, index});
      open.emplace(-cost - kGreed * kTimeCost * time_to_go(target - p, v, limits),
                   nodes.size() - 1);
    }
  }
  return std::nullopt;
}

}  // namespace zlr

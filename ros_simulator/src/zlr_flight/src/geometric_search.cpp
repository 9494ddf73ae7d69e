#include <queue>

#include "zlr_flight/search.hpp"

namespace zlr {
namespace {

constexpr double kStep = 0.3;       // between nodes
constexpr double kGreed = 1.2;      // the heuristic's weight
constexpr double kCrampedCost = 2;  // per metre flown and metre short of the wanted clearance
constexpr double kUnsureCost = 2, kUnseenCost = 5;  // per metre beside the unknown, and in it
constexpr double kAtRestWithin = 2;  // seconds; a teammate that stops this soon is an obstacle
constexpr int kStartRing = 2, kGoalRing = 10;  // nodes; how far the ends look for a clear one

// One node for each square of the map. Near a wall it lies at its square's roomiest sample, so
// that nodes line up along the middle of a door, at any offset and angle.
class Roadmap {
 public:
  Roadmap(const Surroundings& around, const Vec2& start)
      : around_(around),
        walls_(around.map.walls()),
        stride_(2 * std::max(int(kStep / walls_.lattice().side + 1e-6), 1)),
        size_(2 * walls_.lattice().size.head<2>() / stride_),
        offsets_(nodes(), -1) {
    for (const Trajectory& other : around.teammates) {
      const Vec2 centre = other.destination().head<2>();
      if (other.stop() < around.time + kAtRestWithin)  // a drone inside the margin may leave it
        at_rest_.emplace_back(centre,
                              std::min(around.teammate.searched, (start - centre).norm() - 0.01));
    }
  }

  int nodes() const { return size_.prod(); }
  bool holds(const Cell& node) const {
    return node.minCoeff() >= 0 && (size_ - node).minCoeff() > 0;
  }
  int index(const Cell& node) const { return node.y() * size_.x() + node.x(); }
  Cell node(int index) const { return {index % size_.x(), index / size_.x()}; }
  Vec2 place(const Cell& node) const { return walls_.place(sample(node)); }

  double clearance(const Cell& node) const { return at(walls_, sample(node)); }

  double cost_per_metre(const Cell& node) const {
    const double sure = at(around_.field, sample(node));
    const double doubt = sure >= around_.wall.searched ? 0 : sure ? kUnsureCost : kUnseenCost;
    return 1 + doubt + kCrampedCost * std::max(around_.wall.wanted - sure, 0.);
  }

  bool misses_teammates(const Vec2& from, const Vec2& to) const {
    for (const auto& [centre, radius] : at_rest_) {
      const Vec2 leg = to - from;
      const double share =
          std::clamp((centre - from).dot(leg) / (leg.squaredNorm() + 1e-12), 0., 1.);
      if ((from + share * leg - centre).squaredNorm() < radius * radius) return false;
    }
    return true;
  }

  bool sees(const Vec2& from, const Vec2& to, double clearance) const {
    return misses_teammates(from, to) && walls_.clear(from, to, clearance);
  }

  // Whether a drone could hover here, once the others have got where they are going.
  bool is_vacant(const Vec2& place) const {
    return walls_.clearance(place) >= around_.wall.searched &&
           separation(around_.teammates, place, kInfinity) >= around_.teammate.searched;
  }

  template <class Visit>
  void each_near(const Vec2& point, int ring, Visit visit) const {
    const Cell middle = 2 * walls_.lattice().voxel({point.x(), point.y(), 0}).head<2>() / stride_;
    for (int y = -ring; y <= ring; ++y)
      for (int x = -ring; x <= ring; ++x)
        if (const Cell node = middle + Cell(x, y);
            holds(node) && clearance(node) >= around_.wall.searched)
          visit(node);
  }

 private:
  static float at(const DistanceField& field, const Cell& sample) {
    return field.at(sample.x(), sample.y());
  }

  Cell sample(const Cell& node) const {
    const auto moved = [&](int by) -> Cell {
      return stride_ * node + Cell(by % stride_, by / stride_);
    };
    int16_t& offset = offsets_[index(node)];
    if (offset < 0) {
      offset = stride_ / 2 * (stride_ + 1);
      float most = at(walls_, moved(offset));
      if (std::abs(most - around_.wall.searched) < kStep)
        for (int other = 0; other < stride_ * stride_; ++other)
          if (const float room = at(walls_, moved(other)); room > most) most = room, offset = other;
    }
    return moved(offset);
  }

  const Surroundings& around_;
  const DistanceField& walls_;
  int stride_;  // samples between nodes
  Cell size_;
  mutable std::vector<int16_t> offsets_;  // of each node in its square, once it is known
  std::vector<std::pair<Vec2, double>> at_rest_;
};

// The vacant node nearest to the goal. Without it, a goal by a wall would flood the whole map.
Vec2 aim_for(const Roadmap& map, const Vec2& goal) {
  Vec2 aim = goal;
  double least = kGoalRing * kStep;
  map.each_near(goal, kGoalRing, [&](const Cell& node) {
    const double gap = (map.place(node) - goal).norm();
    if (gap < least && map.is_vacant(map.place(node))) least = gap, aim = map.place(node);
  });
  return aim;
}

// Keeps the corners that are needed to stay as far from walls, and from the unknown, as the nodes
// between them are; and the last one before the unknown.
Polyline shortened(const Surroundings& around, const Roadmap& map, const Polyline& path) {
  const Margins& wall = around.wall;
  const auto sure = [&](size_t k) {
    return std::min(wall.wanted, around.field.clearance(path[k]));
  };
  const auto eased = [&](double room) { return std::max(room - 0.02, wall.searched); };
  Polyline corners{path.front()};
  double needed = sure(0);
  for (size_t k = 1; k + 1 < path.size(); ++k) {
    needed = std::min({needed, sure(k), sure(k + 1)});
    const bool is_sure = sure(k) >= wall.least && sure(k + 1) >= wall.least;
    if (is_sure && map.misses_teammates(corners.back(), path[k + 1]) &&
        around.field.clear(corners.back(), path[k + 1], eased(needed)))
      continue;
    corners.push_back(path[k]);
    needed = sure(k);
  }
  corners.push_back(path.back());
  return corners;
}

}  // namespace

Polyline geometric_search(const Surroundings& around, const Vec2& start, const Vec2& goal) {
  const Roadmap map(around, start);
  const Vec2 aim = aim_for(map, goal);
  constexpr float kClosed = -1;
  std::vector<float> costs(map.nodes(), kInfinity);
  std::vector<int> parents(map.nodes());
  std::priority_queue<std::pair<float, int>> open;  // by negated estimate
  const auto offer = [&](const Cell& node, double cost, int parent) {
    const int index = map.index(node);
    costs[index] = cost, parents[index] = parent;
    open.emplace(-cost - kGreed * (map.place(node) - aim).norm(), index);
  };

  const double cramped = around.needed(around.map.walls().clearance(start), 0);
  map.each_near(start, kStartRing, [&](const Cell& node) {
    if (map.sees(start, map.place(node), cramped))
      offer(node, (map.place(node) - start).norm() * map.cost_per_metre(node), -1);
  });

  int nearest = -1;
  for (double least = kInfinity; !open.empty() && least > 1e-6;) {
    const int index = open.top().second;
    open.pop();
    const float cost = std::exchange(costs[index], kClosed);
    if (cost == kClosed) continue;
    const Cell node = map.node(index);
    const Vec2 here = map.place(node);
    const double gap = (here - aim).norm(), room = map.clearance(node);
    if (gap < least && map.is_vacant(here)) least = gap, nearest = index;
    for (int k = 0; k < 9; ++k) {
      const Cell next = node + Cell(k % 3 - 1, k / 3 - 1);
      if (!map.holds(next) || costs[map.index(next)] <= cost) continue;
      const double clearance = map.clearance(next);
      if (clearance < around.wall.searched) continue;
      const Vec2 there = map.place(next);
      const double length = (there - here).norm(), total = cost + length * map.cost_per_metre(next);
      if (total + 1e-4 >= costs[map.index(next)] || !map.misses_teammates(here, there)) continue;
      const bool is_roomy = room + clearance - length >= 2 * around.wall.least;
      if (is_roomy || map.sees(here, there, around.wall.searched - 1e-4)) offer(next, total, index);
    }
  }
  if (nearest < 0) return {};

  Polyline path;
  for (int index = nearest; index >= 0; index = parents[index])
    path.push_back(map.place(map.node(index)));
  if (map.is_vacant(goal) && map.sees(path.front(), goal, around.wall.searched))
    path.insert(path.begin(), goal);
  path.push_back(start);
  std::reverse(path.begin(), path.end());
  return shortened(around, map, path);
}

}  // namespace zlr

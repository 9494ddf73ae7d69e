#include <queue>

#include "zlr_flight/search.hpp"

namespace zlr {
namespace {

constexpr double kStep = 0.3;        // between nodes
constexpr double kGreed = 1.2;       // the heuristic's weight
constexpr double kCrampedCost = 2;   // per metre flown and metre short of the wanted clearance
constexpr double kAtRestWithin = 2;  // seconds; a teammate that stops this soon is an obstacle
constexpr int kStartRing = 2, kGoalRing = 10;  // nodes; how far the ends look for a clear one

class Roadmap {
 public:
  Roadmap(const Surroundings& around, const Vec2& start)
      : around_(around),
        lattice_(around.field.lattice()),
        stride_(std::max(int(kStep / lattice_.side + 1e-6), 1)),
        size_((lattice_.size.head<2>().array() + stride_ - 1) / stride_) {
    for (const Trajectory& other : around.teammates) {
      const Vec2 centre = other.destination().head<2>();
      if (other.stop() < around.time + kAtRestWithin)  // a drone inside the margin may leave it
        at_rest_.emplace_back(centre, std::min(kTeammate.searched, (start - centre).norm() - 0.01));
    }
  }

  int nodes() const { return size_.prod(); }
  bool holds(const Cell& node) const {
    return node.minCoeff() >= 0 && (size_ - node).minCoeff() > 0;
  }
  int index(const Cell& node) const { return node.y() * size_.x() + node.x(); }
  Cell node(int index) const { return {index % size_.x(), index / size_.x()}; }
  Vec2 place(const Cell& node) const {
    return lattice_.centre({node.x() * stride_, node.y() * stride_, 0}).head<2>();
  }

  // 0 where a teammate rests, and outside the map.
  double clearance(const Cell& node) const {
    const double clearance = around_.field.at(node.x() * stride_, node.y() * stride_);
    return clearance && misses_teammates(place(node), place(node)) ? clearance : 0;
  }

  bool sees(const Vec2& from, const Vec2& to, double clearance) const {
    return misses_teammates(from, to) && around_.field.clear(from, to, clearance);
  }

  // Whether a drone could hover here, once the others have got where they are going.
  bool is_vacant(const Vec2& place) const {
    return around_.field.clearance(place) >= kWall.searched &&
           separation(around_.teammates, place, kInfinity) >= kTeammate.searched;
  }

  template <class Visit>
  void each_near(const Vec2& point, int ring, Visit visit) const {
    const Cell middle = lattice_.voxel({point.x(), point.y(), 0}).head<2>() / stride_;
    for (int y = -ring; y <= ring; ++y)
      for (int x = -ring; x <= ring; ++x)
        if (clearance(middle + Cell(x, y)) >= kWall.searched) visit(middle + Cell(x, y));
  }

 private:
  bool misses_teammates(const Vec2& from, const Vec2& to) const {
    for (const auto& [centre, radius] : at_rest_) {
      const Vec2 leg = to - from;
      const double share =
          std::clamp((centre - from).dot(leg) / (leg.squaredNorm() + 1e-12), 0., 1.);
      if ((from + share * leg - centre).squaredNorm() < radius * radius) return false;
    }
    return true;
  }

  const Surroundings& around_;
  const Lattice& lattice_;
  int stride_;  // columns between nodes
  Cell size_;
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

// Keeps the corners that are needed to stay as far from walls as the nodes between them are.
Polyline shortened(const Roadmap& map, const DistanceField& field, const Polyline& path) {
  Polyline corners{path.front()};
  double needed = std::min(kWall.wanted, field.clearance(path.front()));
  for (size_t k = 1; k + 1 < path.size(); ++k) {
    needed = std::min({needed, field.clearance(path[k]), field.clearance(path[k + 1])});
    if (map.sees(corners.back(), path[k + 1], needed - 0.02)) continue;
    corners.push_back(path[k]);
    needed = std::min(kWall.wanted, field.clearance(path[k]));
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
    if (cost >= costs[index]) return;
    costs[index] = cost, parents[index] = parent;
    open.emplace(-cost - kGreed * (map.place(node) - aim).norm(), index);
  };

  const double cramped = std::clamp(around.field.clearance(start) - 0.01, kBodyRadius, kWall.least);
  map.each_near(start, kStartRing, [&](const Cell& node) {
    if (map.sees(start, map.place(node), cramped))
      offer(node, (map.place(node) - start).norm(), -1);
  });

  int nearest = -1;
  for (double least = kInfinity; !open.empty() && least > 1e-6;) {
    const int index = open.top().second;
    open.pop();
    const float cost = std::exchange(costs[index], kClosed);
    if (cost == kClosed) continue;
    const Cell node = map.node(index);
    const double gap = (map.place(node) - aim).norm();
    if (gap < least && map.is_vacant(map.place(node))) least = gap, nearest = index;
    for (int k = 0; k < 9; ++k) {
      const Cell next = node + Cell(k % 3 - 1, k / 3 - 1);
      const double length = k % 2 ? kStep : kStep * M_SQRT2;
      if (!map.holds(next) || costs[map.index(next)] <= cost + length + 1e-4) continue;
      const double clearance = map.clearance(next);
      if (clearance < kWall.searched) continue;
      offer(next, cost + length * (1 + kCrampedCost * std::max(kWall.wanted - clearance, 0.)),
            index);
    }
  }
  if (nearest < 0) return {};

  Polyline path;
  for (int index = nearest; index >= 0; index = parents[index])
    path.push_back(map.place(map.node(index)));
  if (map.is_vacant(goal) && map.sees(path.front(), goal, kWall.searched))
    path.insert(path.begin(), goal);
  path.push_back(start);
  std::reverse(path.begin(), path.end());
  return shortened(map, around.field, path);
}

}  // namespace zlr

// Two searches in the horizontal plane, which seed the optimiser.
#pragma once

#include <optional>
#include <vector>

#include "zlr_flight/surroundings.hpp"

namespace zlr {

using Polyline = std::vector<Vec2>;

// Positions at equal steps of time, from a start to a stop.
struct Seed {
  Polyline positions;
  double duration;

  template <class PositionAt>
  static Seed sampled(double duration, PositionAt position_at) {
    const int spans = std::max(int(std::ceil(duration / 0.45)), 4);
    Seed seed{{}, duration};
    for (int k = 0; k <= spans; ++k) seed.positions.push_back(position_at(duration * k / spans));
    return seed;
  }
};

// A* over a lattice, shortened by line of sight. It goes round teammates that are at rest, and
// ends as near the goal as it can get. It takes the unknown for free, at a cost. Empty if the drone
// has no room to move.
Polyline geometric_search(const Surroundings& around, const Vec2& start, const Vec2& goal);

// A* over constant accelerations, in space and time, to a stop at the target.
std::optional<Seed> kinodynamic_search(const Surroundings& around, const Vec2& start,
                                       const Vec2& velocity, const Vec2& target);

}  // namespace zlr

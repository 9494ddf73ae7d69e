// Exact horizontal distances to the nearest blocked column, recomputed tile by tile on demand.
// They are sampled every half column, so that the middle of a door is never between two samples.
#pragma once

#include <vector>

#include "zlr_flight/geometry.hpp"

namespace zlr {

class DistanceField {
 public:
  static constexpr double kReach = 1;  // distances are capped here

  DistanceField(const Lattice& lattice, bool blocked);  // all columns alike, as is all outside

  void set_blocked(const Cell& column, bool blocked);
  const Lattice& lattice() const { return lattice_; }

  // Sample (0, 0) is the lattice's corner, and (1, 1) the centre of its first column.
  double spacing() const { return lattice_.side / 2; }
  Vec2 place(const Cell& sample) const {
    return lattice_.corner.head<2>() + spacing() * sample.cast<double>();
  }
  float at(int x, int y) const {
    const float* sample = find(x, y);
    return sample ? *sample : 0;
  }

  // Bilinear between samples; 0 outside the lattice.
  double clearance(const Vec2& point, Vec2* gradient = nullptr) const;

  // Whether a straight flight keeps this clearance.
  bool clear(const Vec2& from, const Vec2& to, double needed) const;

 private:
  static constexpr int kTile = 32;             // columns a side
  static constexpr int kSide = 2 * kTile + 1;  // samples a side: tiles share their edges

  const float* find(int x, int y) const {
    if (x < 0 || y < 0 || x > 2 * lattice_.size.x() || y > 2 * lattice_.size.y()) return nullptr;
    const int across = x / (2 * kTile), down = y / (2 * kTile);
    Image<float>& tile = tiles_[down * tiles_across_ + across];
    if (!tile.size()) tile = computed(across, down);
    return &tile(y % (2 * kTile), x % (2 * kTile));
  }
  Image<float> computed(int tile_x, int tile_y) const;

  Lattice lattice_;
  int reach_, tiles_across_;
  bool outside_;
  Image<bool> blocked_;
  mutable std::vector<Image<float>> tiles_;  // empty while stale
};

}  // namespace zlr

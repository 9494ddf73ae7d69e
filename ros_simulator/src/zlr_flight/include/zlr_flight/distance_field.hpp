// Exact horizontal distances to the nearest blocked column, recomputed tile by tile on demand.
#pragma once

#include <cstdint>

#include "zlr_flight/geometry.hpp"

namespace zlr {

class DistanceField {
 public:
  static constexpr double kReach = 1;  // distances are capped here

  explicit DistanceField(const Lattice& lattice);  // all blocked, as is everything outside

  void set_blocked(const Cell& cell, bool blocked);
  const Lattice& lattice() const { return lattice_; }

  // From a column's centre to the nearest face of a blocked one.
  float at(int x, int y) const {
    if (unsigned(x) >= unsigned(distances_.cols()) || unsigned(y) >= unsigned(distances_.rows()))
      return 0;
    if (stale_(y / kTile, x / kTile)) refresh(x / kTile, y / kTile);
    return distances_(y, x);
  }

  // Bilinear between centres.
  double clearance(const Vec2& point, Vec2* gradient = nullptr) const;

  // Whether a straight flight keeps this clearance.
  bool clear(const Vec2& from, const Vec2& to, double needed) const;

 private:
  static constexpr int kTile = 32;
  void refresh(int tile_x, int tile_y) const;

  Lattice lattice_;
  int reach_;  // columns
  Image<bool> blocked_;
  mutable Image<bool> stale_;
  mutable Image<float> distances_;
};

}  // namespace zlr

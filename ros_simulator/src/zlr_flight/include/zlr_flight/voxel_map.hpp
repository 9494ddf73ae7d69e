// A drone's log-odds map, and the horizontal slab of it that the drone flies in.
#pragma once

#include <cstdint>
#include <vector>

#include "zlr_flight/column_map.hpp"

namespace zlr {

// One reading of a range sensor, in the world's frame.
struct Scan {
  Vec3 origin;
  Points directions;        // of unit length
  Eigen::VectorXd lengths;  // to the echoes; beyond `reach` for a miss, and NaN for no reading
  double reach;
  double noise;  // a length's standard deviation, as a share of it
};

class VoxelMap {
 public:
  // What drones tell each other of a column.
  enum News : uint8_t { kNothing, kHeardFree, kSeenOccupied, kSeenFree };

  VoxelMap(const Lattice& lattice, int per_cell, double room);

  // The same map on a lattice that holds this one's, a whole number of cells away.
  VoxelMap grown(const Lattice& lattice) const;

  // Echoes within `mask` metres of one of `drones` clear the way there but mark nothing.
  void fuse(const Scan& scan, const Points& drones, double mask);

  // A column is occupied if any of its voxels between these heights is, or else free if any is.
  void set_slab(double low, double high);

  // Whatever is seen outside this box counts as a wall. Set it before anything is.
  void set_fence(const Vec2& low, const Vec2& high) { fence_low_ = low, fence_high_ = high; }

  // Hearsay counts where this map knows nothing, and what was seen outranks what was passed on.
  void hear(const Image<uint8_t>& news, const Cell& first_column);
  Image<uint8_t> news() const;

  // With hearsay.
  const ColumnMap& columns() const { return columns_; }

  // The cells of `columns()` that this drone has seen itself.
  Occupancy grid() const;

  int8_t occupancy(const Vec3& point) const;
  Points cloud() const;  // the centres of the occupied voxels

 private:
  size_t address(int column, int layer) const {
    return size_t(layer) * lattice_.columns() + column;
  }
  void observe(size_t address, int evidence);
  void recount(int column, int8_t before, int8_t after);
  void recount_cell(int column, int8_t before);
  void settle(int column);

  Lattice lattice_;
  int per_cell_;
  double room_;
  int low_ = 0, high_ = -1;  // the slab's layers
  Vec2 fence_low_{-kInfinity, -kInfinity}, fence_high_{kInfinity, kInfinity};
  std::vector<uint16_t> odds_;
  std::vector<size_t> observed_, once_occupied_;
  std::vector<Tally> seen_columns_, seen_cells_;
  Image<uint8_t> hearsay_;
  ColumnMap columns_;
};

}  // namespace zlr

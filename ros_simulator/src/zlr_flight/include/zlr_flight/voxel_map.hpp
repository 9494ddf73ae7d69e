// A drone's log-odds map, and the horizontal slab of it that the drone flies in.
#pragma once

#include <cstdint>
#include <vector>

#include "zlr_flight/camera.hpp"
#include "zlr_flight/distance_field.hpp"

namespace zlr {

using Occupancy = Image<int8_t>;  // [y, x], in the values of an OccupancyGrid
constexpr int8_t kUnknown = -1, kFree = 0, kOccupied = 100;

class VoxelMap {
 public:
  // Voxels are grouped into square cells, `per_cell` a side, for grids that come in and go out.
  VoxelMap(const Lattice& lattice, int per_cell);

  // Fuses a depth image taken from an optical pose. Echoes from near `drones` clear the way there
  // but mark nothing.
  void fuse(const Camera& camera, const Depth& depth, const Vec3& position, const Mat3& rotation,
            const Points& drones);

  // A column is occupied if any of its voxels between these heights is, or else free if any is.
  void set_slab(double low, double high);

  // Cells that teammates have seen to be free. They count where this map knows nothing.
  void set_hearsay(const Occupancy& cells);

  // A cell is occupied if any of its columns is, and free if all are.
  Occupancy grid() const;

  // Unknown space is blocked, so a clearance from this field is the map inflated by that much.
  const DistanceField& field() const { return field_; }

  int8_t occupancy(const Vec3& point) const;
  Points cloud() const;  // the centres of the occupied voxels

 private:
  struct Tally {  // of a column's voxels in the slab, or of a cell's columns
    uint16_t free = 0, occupied = 0;
    void add(int8_t state, int count) {
      free += count * (state == kFree), occupied += count * (state == kOccupied);
    }
    int8_t state(int free_needed) const {
      return occupied ? kOccupied : free >= free_needed ? kFree : kUnknown;
    }
  };

  size_t address(int column, int layer) const {
    return size_t(layer) * lattice_.columns() + column;
  }
  void observe(size_t address, int evidence);
  void recount(int column, int8_t before, int8_t after);
  void settle(const Cell& column);

  Lattice lattice_;
  int per_cell_;
  int low_ = 0, high_ = -1;  // the slab's layers
  std::vector<uint16_t> odds_;
  std::vector<size_t> observed_, once_occupied_;
  std::vector<Tally> columns_, cells_;
  Image<bool> hearsay_;
  DistanceField field_;
};

}  // namespace zlr

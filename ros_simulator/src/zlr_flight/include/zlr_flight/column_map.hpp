// The slab that a drone flies in, seen from above: each column of voxels is unknown, free or
// occupied. Columns are grouped into the policy's square cells.
#pragma once

#include <cstdint>
#include <vector>

#include "zlr_flight/distance_field.hpp"

namespace zlr {

using Occupancy = Image<int8_t>;  // [y, x], in the values of an OccupancyGrid
constexpr int8_t kUnknown = -1, kFree = 0, kOccupied = 100;

struct Tally {  // of a column's voxels, or of a cell's columns
  uint16_t free = 0, occupied = 0;
  void add(int8_t state, int count) {
    free += count * (state == kFree), occupied += count * (state == kOccupied);
  }
  int8_t state(int free_needed) const {
    return occupied ? kOccupied : free >= free_needed ? kFree : kUnknown;
  }
};

class ColumnMap {
 public:
  // `room` is the clearance that the vehicle needs to pass.
  ColumnMap(const Lattice& lattice, int per_cell, double room);

  void set(const Cell& column, int8_t state);
  const Occupancy& states() const { return states_; }

  const DistanceField& field() const { return field_; }  // to what is occupied or unknown
  const DistanceField& walls() const { return walls_; }  // to what is occupied

  // A cell is free if all of its columns are, and occupied if any is. But a door that the vehicle
  // fits stays open however it lies across the cells, and no wall gets a hole by it.
  Occupancy grid() const;

  // Bit k of a cell is set if the vehicle can cross its side k: +x, +y, -x, -y.
  Image<uint8_t> links() const;

 private:
  struct Passage {  // where in a cell the vehicle fits, if all that is unknown is free
    bool is_stale = true;
    uint8_t sides = 0;    // that it can reach from the roomiest place
    float clearance = 0;  // there
    Cell column{0, 0};    // under that place
  };
  const Passage& passage(const Cell& cell) const;
  bool holds(const Cell& cell) const { return (cell.array() >= 0 && cell.array() < size_).all(); }
  int index(const Cell& cell) const { return cell.y() * size_.x() + cell.x(); }
  bool are_linked(const Cell& cell, int side) const;
  bool is_needed(const Occupancy& grid, const Cell& cell) const;
  bool is_walled(const Cell& cell, int side) const;

  int per_cell_;
  double room_;
  Eigen::Array2i size_;  // cells
  Occupancy states_;
  std::vector<Tally> cells_;
  mutable std::vector<Passage> passages_;
  DistanceField field_, walls_;
};

}  // namespace zlr

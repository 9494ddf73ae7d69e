#include "zlr_flight/column_map.hpp"

#include <stdexcept>

namespace zlr {
namespace {

const Cell kSides[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

}  // namespace

ColumnMap::ColumnMap(const Lattice& lattice, int per_cell, double room)
    : per_cell_(per_cell),
      room_(room),
      states_(Occupancy::Constant(lattice.size.y(), lattice.size.x(), kUnknown)),
      field_(lattice, true),
      walls_(lattice, false) {
  if (per_cell < 1 || lattice.size.x() % per_cell || lattice.size.y() % per_cell)
    throw std::invalid_argument("the map must be a whole number of cells");
  size_ = lattice.size.head<2>() / per_cell;
  cells_.resize(size_.prod());
  passages_.resize(size_.prod());
}

void ColumnMap::set(const Cell& column, int8_t state) {
  const int8_t was = std::exchange(states_(column.y(), column.x()), state);
  if (was == state) return;
  const Cell cell = column / per_cell_;
  cells_[index(cell)].add(was, -1), cells_[index(cell)].add(state, 1);
  field_.set_blocked(column, state != kFree);
  if (was != kOccupied && state != kOccupied) return;
  walls_.set_blocked(column, state == kOccupied);
  const int ring = std::ceil(DistanceField::kReach / (per_cell_ * walls_.lattice().side));
  for (int y = -ring; y <= ring; ++y)
    for (int x = -ring; x <= ring; ++x)
      if (holds(cell + Cell(x, y))) passages_[index(cell + Cell(x, y))].is_stale = true;
}

const ColumnMap::Passage& ColumnMap::passage(const Cell& cell) const {
  Passage& passage = passages_[index(cell)];
  if (!passage.is_stale) return passage;
  const int last = 2 * per_cell_;
  const Cell corner = last * cell;
  const float middle = walls_.at(corner.x() + per_cell_, corner.y() + per_cell_);
  const double half_diagonal = M_SQRT2 * per_cell_ * walls_.spacing();
  passage = {false, uint8_t(middle > room_ ? 15 : 0), middle, per_cell_ * cell};
  if (std::abs(middle - room_) > half_diagonal) return passage;

  Image<float> left(last + 1, last + 1);  // the samples that the flood has not reached
  Cell best(per_cell_, per_cell_);
  for (int y = 0; y <= last; ++y)
    for (int x = 0; x <= last; ++x)
      if ((left(y, x) = walls_.at(corner.x() + x, corner.y() + y)) > passage.clearance)
        passage.clearance = left(y, x), best = {x, y};
  passage.column += best.cwiseMin(last - 1) / 2, passage.sides = 0;
  for (std::vector<Cell> open{best}; !open.empty();) {
    const Cell at = open.back();
    open.pop_back();
    if (std::exchange(left(at.y(), at.x()), 0) < room_) continue;
    passage.sides |= (at.x() == last) | (at.y() == last) << 1 | !at.x() << 2 | !at.y() << 3;
    for (int y = std::max(at.y() - 1, 0); y <= std::min(at.y() + 1, last); ++y)
      for (int x = std::max(at.x() - 1, 0); x <= std::min(at.x() + 1, last); ++x)
        if (left(y, x) >= room_) open.emplace_back(x, y);
  }
  return passage;
}

bool ColumnMap::are_linked(const Cell& cell, int side) const {
  const Cell next = cell + kSides[side];
  return holds(cell) && holds(next) && passage(cell).sides >> side & 1 &&
         passage(next).sides >> (side + 2) % 4 & 1;
}

// Whether the open cells that this one links would fall apart without it, as far as its eight
// neighbours can tell.
bool ColumnMap::is_needed(const Occupancy& grid, const Cell& cell) const {
  const auto crosses = [&](const Cell& from, int side) {
    const Cell to = from + kSides[side];
    return are_linked(from, side) && grid(index(from)) != kOccupied && grid(index(to)) != kOccupied;
  };
  bool is_linked[4], joins_next[4];
  for (int side = 0; side < 4; ++side) {
    const int next = (side + 1) % 4;
    is_linked[side] = crosses(cell, side);
    joins_next[side] = crosses(cell + kSides[side], next) && crosses(cell + kSides[next], side);
  }
  const auto are_joined = [&](int from, int to) {
    while (from != to && joins_next[from]) from = (from + 1) % 4;
    return from == to;
  };
  for (int a = 0; a < 4; ++a)
    for (int b = 0; b < a; ++b)
      if (is_linked[a] && is_linked[b] && !are_joined(a, b) && !are_joined(b, a)) return true;
  return false;
}

// Whether a wall runs across the whole cell, between its roomiest place and this side.
bool ColumnMap::is_walled(const Cell& cell, int side) const {
  const int along = side % 2, across = 1 - along;
  for (int lane = 0; lane < per_cell_; ++lane) {
    Cell at = passage(cell).column;
    at[across] = cell[across] * per_cell_ + lane;
    const auto is_within = [&] { return at[along] >= 0 && at[along] / per_cell_ == cell[along]; };
    while (is_within() && states_(at.y(), at.x()) != kOccupied) at += kSides[side];
    if (!is_within()) return false;
  }
  return true;
}

// Every cell with a wall in it and room beside that wall is opened. All that no door needs are
// then shut again, the most cramped first.
Occupancy ColumnMap::grid() const {
  Occupancy grid(size_.y(), size_.x());
  std::vector<Cell> opened;
  for (int k = 0; k < grid.size(); ++k) {
    if ((grid(k) = cells_[k].state(per_cell_ * per_cell_)) != kOccupied) continue;
    const Cell cell(k % size_.x(), k / size_.x());
    if (const Passage& way = passage(cell); way.sides)
      grid(k) = states_(way.column.y(), way.column.x()), opened.push_back(cell);
  }
  std::stable_sort(opened.begin(), opened.end(), [&](const Cell& a, const Cell& b) {
    return passages_[index(a)].clearance < passages_[index(b)].clearance;
  });
  for (bool has_shut = true; std::exchange(has_shut, false);)
    for (const Cell& cell : opened)
      if (grid(index(cell)) != kOccupied && !is_needed(grid, cell))
        grid(index(cell)) = kOccupied, has_shut = true;

  // A wall that an opened cell held moves to the cell behind it.
  for (const Cell& cell : opened) {
    bool is_entered = grid(index(cell)) == kFree;
    for (int side = 0; side < 4; ++side)
      is_entered |= are_linked(cell, side) && grid(index(cell + kSides[side])) == kFree;
    if (!is_entered) grid(index(cell)) = kOccupied;
    for (int side = 0; side < 4 && grid(index(cell)) != kOccupied; ++side) {
      const Cell behind = cell + kSides[side];
      if (holds(behind) && is_walled(cell, side) && !is_needed(grid, behind))
        grid(index(behind)) = kOccupied;
    }
  }
  return grid;
}

Image<uint8_t> ColumnMap::links() const {
  Image<uint8_t> links = Image<uint8_t>::Zero(size_.y(), size_.x());
  for (int k = 0; k < links.size(); ++k)
    for (int side = 0; side < 4; ++side)
      links(k) |= are_linked({k % size_.x(), k / size_.x()}, side) << side;
  return links;
}

}  // namespace zlr

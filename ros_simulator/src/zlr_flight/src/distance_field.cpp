#include "zlr_flight/distance_field.hpp"

namespace zlr {

DistanceField::DistanceField(const Lattice& lattice)
    : lattice_(lattice),
      reach_(std::ceil(kReach / lattice.side)),
      blocked_(Image<bool>::Ones(lattice.size.y(), lattice.size.x())),
      stale_(Image<bool>::Zero(lattice.size.y() / kTile + 1, lattice.size.x() / kTile + 1)),
      distances_(Image<float>::Zero(lattice.size.y(), lattice.size.x())) {}

void DistanceField::set_blocked(const Cell& cell, bool blocked) {
  if (blocked_(cell.y(), cell.x()) == blocked) return;
  blocked_(cell.y(), cell.x()) = blocked;
  const Cell low = (cell.array() - reach_).max(0) / kTile;
  const Cell high = (cell.array() + reach_).min(lattice_.size.head<2>().array()) / kTile;
  for (int y = low.y(); y <= high.y(); ++y)
    for (int x = low.x(); x <= high.x(); ++x) stale_(y, x) = true;
}

// The squared distance separates: first down each column, then across.
void DistanceField::refresh(int tile_x, int tile_y) const {
  const int left = tile_x * kTile, top = tile_y * kTile, padded = kTile + 2 * reach_;
  Image<float> steps(padded, padded);
  for (int v = 0; v < padded; ++v)
    for (int u = 0; u < padded; ++u) {
      const int x = left - reach_ + u, y = top - reach_ + v;
      steps(v, u) = lattice_.holds({x, y, 0}) && !blocked_(y, x) ? padded : 0;
    }
  for (int v = 1; v < padded; ++v) steps.row(v) = steps.row(v).min(steps.row(v - 1) + 1);
  for (int v = padded - 1; v--;) steps.row(v) = steps.row(v).min(steps.row(v + 1) + 1);

  const Image<float> down = (steps.middleRows(reach_, kTile) - 0.5f).max(0).square();
  Image<float> least = down.middleCols(reach_, kTile);
  for (int u = 1; u <= reach_; ++u)
    least = least.min(down.middleCols(reach_ - u, kTile).min(down.middleCols(reach_ + u, kTile)) +
                      float(square(u - 0.5)));

  const int rows = std::min(kTile, lattice_.size.y() - top);
  const int columns = std::min(kTile, lattice_.size.x() - left);
  distances_.block(top, left, rows, columns) =
      (least.topLeftCorner(rows, columns).sqrt() * float(lattice_.side)).min(float(kReach));
  stale_(tile_y, tile_x) = false;
}

double DistanceField::clearance(const Vec2& point, Vec2* gradient) const {
  const Eigen::Array2d place = (point - lattice_.corner.head<2>()).array() / lattice_.side - 0.5;
  const int x = std::floor(place.x()), y = std::floor(place.y());
  const double u = place.x() - x, v = place.y() - y;
  const double a = at(x, y), b = at(x + 1, y), c = at(x, y + 1), d = at(x + 1, y + 1);
  const double below = a + u * (b - a), above = c + u * (d - c);
  if (gradient) *gradient = Vec2(b - a + v * (d - c - b + a), above - below) / lattice_.side;
  return below + v * (above - below);
}

bool DistanceField::clear(const Vec2& from, const Vec2& to, double needed) const {
  const double length = (to - from).norm();
  for (double flown = 0; flown < length;) {
    const double spare = clearance(from + (to - from) * (flown / length)) - needed;
    if (spare < 0) return false;
    flown += std::max(spare, lattice_.side);
  }
  return clearance(to) >= needed;
}

}  // namespace zlr

#include "zlr_flight/distance_field.hpp"

namespace zlr {

DistanceField::DistanceField(const Lattice& lattice, bool blocked)
    : lattice_(lattice),
      reach_(std::ceil(kReach / lattice.side) + 1),
      tiles_across_(lattice.size.x() / kTile + 1),
      outside_(blocked),
      blocked_(Image<bool>::Constant(lattice.size.y(), lattice.size.x(), blocked)),
      tiles_(tiles_across_ * (lattice.size.y() / kTile + 1)) {}

void DistanceField::set_blocked(const Cell& column, bool blocked) {
  if (blocked_(column.y(), column.x()) == blocked) return;
  blocked_(column.y(), column.x()) = blocked;
  const Cell low = (column.array() - reach_).max(0) / kTile;
  const Cell high = (column.array() + reach_).min(lattice_.size.head<2>().array()) / kTile;
  for (int y = low.y(); y <= high.y(); ++y)
    for (int x = low.x(); x <= high.x(); ++x) tiles_[y * tiles_across_ + x].resize(0, 0);
}

// The squared distance separates: first down each column, then across.
Image<float> DistanceField::computed(int tile_x, int tile_y) const {
  const int left = tile_x * kTile - reach_, top = tile_y * kTile - reach_;
  const int padded = kTile + 1 + 2 * reach_;
  Image<float> steps(padded, padded);  // between centres
  for (int v = 0; v < padded; ++v)
    for (int u = 0; u < padded; ++u) {
      const int x = left + u, y = top + v;
      const bool is_inside = unsigned(x) < blocked_.cols() && unsigned(y) < blocked_.rows();
      steps(v, u) = (is_inside ? blocked_(y, x) : outside_) ? 0 : padded;
    }
  if ((steps > 0).all()) return Image<float>::Constant(kSide, kSide, kReach);
  for (int v = 1; v < padded; ++v) steps.row(v) = steps.row(v).min(steps.row(v - 1) + 1);
  for (int v = padded - 1; v--;) steps.row(v) = steps.row(v).min(steps.row(v + 1) + 1);

  Image<float> tile(kSide, kSide);
  std::vector<float> down(padded);
  for (int y = 0; y < kSide; ++y) {
    const int v = reach_ + y / 2;
    for (int u = 0; u < padded; ++u) {
      const float gap = y % 2 ? steps(v, u) - 0.5f : std::min(steps(v - 1, u), steps(v, u));
      down[u] = gap > 0 ? gap * gap : 0;
    }
    using Row = Eigen::Array<float, kTile + 1, 1>;
    const auto shifted = [&](int by) { return Row::Map(down.data() + reach_ + by); };
    Row edges = shifted(-1).min(shifted(0)), centres = shifted(0);
    for (int u = 1; u < reach_; ++u) {
      edges = edges.min(shifted(-1 - u).min(shifted(u)) + float(u * u));
      centres = centres.min(shifted(-u).min(shifted(u)) + float(square(u - 0.5)));
    }
    for (int x = 0; x < kSide; ++x) tile(y, x) = (x % 2 ? centres : edges)[x / 2];
  }
  return (tile.sqrt() * float(lattice_.side)).min(float(kReach));
}

double DistanceField::clearance(const Vec2& point, Vec2* gradient) const {
  const Eigen::Array2d place = (point - lattice_.corner.head<2>()).array() / spacing();
  if (gradient) gradient->setZero();
  if (!(place >= 0 && place < 2 * lattice_.size.head<2>().cast<double>().array()).all()) return 0;
  const int x = place.x(), y = place.y();
  const float* sample = find(x, y);
  const double u = place.x() - x, v = place.y() - y;
  const double a = sample[0], b = sample[1], c = sample[kSide], d = sample[kSide + 1];
  const double below = a + u * (b - a), above = c + u * (d - c);
  if (gradient) *gradient = Vec2(b - a + v * (d - c - b + a), above - below) / spacing();
  return below + v * (above - below);
}

bool DistanceField::clear(const Vec2& from, const Vec2& to, double needed) const {
  const double length = (to - from).norm();
  for (double flown = 0; flown < length;) {
    const double spare = clearance(from + (to - from) * (flown / length)) - needed;
    if (spare < 0) return false;
    flown += std::max(spare, spacing());
  }
  return clearance(to) >= needed;
}

}  // namespace zlr

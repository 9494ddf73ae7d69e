#include "zlr_flight/world.hpp"

#include <utility>

namespace zlr {
namespace {

constexpr double kBodyHalfHeight = 0.1;
constexpr double kShortestLeap = 0.3;  // below this, walking voxel by voxel is quicker

// Metres along a ray to a drone's ball.
double to_drone(const Vec3& offset, const Vec3& direction, double radius) {
  const double along = offset.dot(direction);
  const double inside = square(radius) - offset.squaredNorm() + square(along);
  return along > 0 && inside > 0 ? std::max(along - std::sqrt(inside), 1e-3) : kInfinity;
}

// Chessboard distances to the nearest solid column, less the two columns' own widths.
Image<float> open_space(const Image<uint64_t>& columns, double side) {
  Image<float> steps = (columns == 0).cast<float>() * float(columns.size());
  for (int pass = 0; pass < 2; ++pass, steps.reverseInPlace())
    for (int y = 0; y < steps.rows(); ++y)
      for (int x = 0; x < steps.cols(); ++x) {
        float& here = steps(y, x);
        if (x) here = std::min(here, steps(y, x - 1) + 1);
        for (int u = std::max(x - 1, 0); y && u <= x + 1 && u < steps.cols(); ++u)
          here = std::min(here, steps(y - 1, u) + 1);
      }
  return (steps - 1.01f) * float(side);
}

}  // namespace

World::World(Image<uint64_t> columns, const Vec2& corner, double side)
    : columns_(std::move(columns)),
      lattice_{{corner.x(), corner.y(), 0}, side, Voxel(columns_.cols(), columns_.rows(), kLayers)},
      open_(open_space(columns_, side)) {}

Depth World::render(const Camera& camera, const Vec3& position, const Mat3& rotation,
                    const Points& drones, double radius) const {
  Depth depth(camera.height, camera.width);
  for (int row = 0; row < camera.height; ++row)
    for (int column = 0; column < camera.width; ++column) {
      const Vec3 ray = camera.ray(row, column), direction = rotation * ray;
      double reach = direction.z() < 0 ? -position.z() / direction.z() : kInfinity;
      for (int k = 0; k < drones.rows(); ++k)
        reach = std::min(reach, to_drone(drones.row(k).transpose() - position, direction, radius));

      // Leap through open space, and walk near solids.
      for (double flown = 0, leap = 1; leap > 0 && flown < std::min(reach, camera.range);) {
        leap = 0;
        lattice_.walk(position + flown * direction, direction,
                      std::min(reach, camera.range) - flown, [&](int at, int layer, double entry) {
                        if (columns_(at) >> layer & 1) return reach = flown + entry, false;
                        if (open_(at) > kShortestLeap) return leap = entry + open_(at), false;
                        return true;
                      });
        flown += leap;
      }
      depth(row, column) = reach <= camera.range ? reach * ray.z() : kInfinity;
    }
  return depth;
}

double World::clearance(const Points& positions) const {
  double least = kNear;
  for (int k = 0; k < positions.rows(); ++k)
    least = std::min(least, clearance_at(positions.row(k)));
  return least;
}

double World::clearance_at(const Vec3& position) const {
  const Vec3 around(kNear, kNear, kBodyHalfHeight);
  const Voxel low = lattice_.voxel(position - around), high = lattice_.voxel(position + around);
  if (!position.allFinite() || low.z() < 0) return 0;
  uint64_t layers = 0;
  for (int z = low.z(); z <= high.z() && z < kLayers; ++z) layers |= uint64_t{1} << z;
  double least = square(kNear);
  for (int y = low.y(); y <= high.y(); ++y)
    for (int x = low.x(); x <= high.x(); ++x)
      if (!lattice_.holds({x, y, 0}) || columns_(y, x) & layers) {
        const Eigen::Array2d gap = (lattice_.centre({x, y, 0}) - position).head<2>().array().abs();
        least = std::min(least, (gap - lattice_.side / 2).max(0).square().sum());
      }
  return std::sqrt(least);
}

}  // namespace zlr

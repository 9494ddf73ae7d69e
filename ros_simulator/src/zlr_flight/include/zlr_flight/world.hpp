// The true world: solid voxels above an endless floor at z = 0.
#pragma once

#include <cstdint>
#include <vector>

#include "zlr_flight/camera.hpp"

namespace zlr {

class World {
 public:
  static constexpr int kLayers = 64;
  static constexpr double kNear = 1;  // clearances are measured up to this

  // Bit k of columns[y, x] says whether layer k above the floor is solid there.
  World(Image<uint64_t> columns, const Vec2& corner, double side);

  // What a camera sees from an optical pose. Each of `drones` is a ball of this radius.
  Depth render(const Camera& camera, const Vec3& position, const Mat3& rotation,
               const Points& drones, double radius) const;

  // The least horizontal distance from any of the positions to a solid at the body's height, or
  // to the world's edge; 0 on the floor.
  double clearance(const Points& positions) const;

 private:
  double clearance_at(const Vec3& position) const;

  Image<uint64_t> columns_;
  Lattice lattice_;
  // For each column, how far a ray that touches it is sure to fly before it meets a solid one.
  Image<float> open_;
};

}  // namespace zlr

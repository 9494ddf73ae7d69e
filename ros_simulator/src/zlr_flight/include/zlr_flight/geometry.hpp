// Shared types. Everything is in metres, seconds and radians, in a world frame with z up.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace zlr {

using Vec2 = Eigen::Vector2d;
using Vec3 = Eigen::Vector3d;
using Mat3 = Eigen::Matrix3d;
using Cell = Eigen::Vector2i;
using Voxel = Eigen::Vector3i;
using Points = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;
template <class T>
using Image = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline double square(double x) { return x * x; }
inline double wrapped(double angle) { return std::remainder(angle, 2 * M_PI); }
inline double bearing(const Vec2& to) { return std::atan2(to.y(), to.x()); }

// A box of voxels. `corner` is the lowest corner of voxel (0, 0, 0).
struct Lattice {
  Vec3 corner;
  double side;
  Voxel size;

  Voxel voxel(const Vec3& point) const {
    return ((point - corner) / side).array().floor().cast<int>();
  }
  Vec3 centre(const Voxel& at) const {
    return corner + side * (at.cast<double>().array() + 0.5).matrix();
  }
  bool holds(const Voxel& at) const { return (at.array() >= 0 && at.array() < size.array()).all(); }
  int columns() const { return size.x() * size.y(); }

  // Calls visit(column, layer, metres to its entry) for each voxel that a ray enters within
  // `length`, until the ray leaves the box or `visit` returns false (Amanatides and Woo).
  template <class Visit>
  void walk(const Vec3& from, const Vec3& direction, double length, Visit visit) const {
    const Voxel start = voxel(from);
    if (!holds(start)) return;
    double next[3], stride[3];  // metres to the next face on each axis, and between faces
    int step[3];
    for (int axis = 0; axis < 3; ++axis) {
      const bool up = direction[axis] > 0;
      const double slowness = 1 / std::max(std::abs(direction[axis]), 1e-12);
      const double face = corner[axis] + side * (start[axis] + up);
      step[axis] = up ? 1 : -1;
      stride[axis] = side * slowness;
      next[axis] = std::abs(face - from[axis]) * slowness;
      const int faces = up ? size[axis] - 1 - start[axis] : start[axis];
      length = std::min(length, next[axis] + faces * stride[axis] - 1e-9);
    }
    const int row = step[1] * size.x();
    int column = start.y() * size.x() + start.x(), layer = start.z();
    for (double entry = 0; entry < length && visit(column, layer, entry);) {
      if (next[2] < next[0] && next[2] < next[1]) {
        entry = next[2], next[2] += stride[2], layer += step[2];
      } else if (next[0] < next[1]) {
        entry = next[0], next[0] += stride[0], column += step[0];
      } else {
        entry = next[1], next[1] += stride[1], column += row;
      }
    }
  }
};

}  // namespace zlr

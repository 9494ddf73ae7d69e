// Trajectories: uniform cubic B-splines that end at rest.
#pragma once

#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

#include "zlr_flight/geometry.hpp"

namespace zlr {

// The weights of a span's four control points, a share `u` of the way through it.
inline std::array<double, 4> basis(double u) {
  const double v = 1 - u;
  return {v * v * v / 6, (3 * u - 6) * u * u / 6 + 2. / 3, (3 * v - 6) * v * v / 6 + 2. / 3,
          u * u * u / 6};
}

template <class T>
struct Motion {
  T position, velocity, acceleration;

  // The first three control points of a spline that starts in this state.
  std::vector<T> opening(double step) const {
    const T bend = acceleration * step * step;
    return {position - velocity * step + bend / 3, position - bend / 6,
            position + velocity * step + bend / 3};
  }
};

template <class T>
struct Spline {
  std::vector<T> points;
  double step;  // seconds between knots

  int spans() const { return int(points.size()) - 3; }
  double duration() const { return spans() * step; }

  // Held at its ends outside [0, duration].
  Motion<T> at(double time) const {
    const double knots = std::clamp(time / step, 0., double(spans()));
    const int span = std::min(int(knots), spans() - 1);
    const double u = knots - span, v = 1 - u;
    const T* q = &points[span];
    const auto w = basis(u);
    const T a = q[1] - q[0], b = q[2] - q[1], c = q[3] - q[2];
    return {w[0] * q[0] + w[1] * q[1] + w[2] * q[2] + w[3] * q[3],
            (v * v / 2 * a + (0.5 + u * v) * b + u * u / 2 * c) / step,
            (v * (b - a) + u * (c - b)) / (step * step)};
  }
};

struct Setpoint : Motion<Vec3> {
  Motion<double> yaw;
};

struct Trajectory {
  double start;
  Spline<Vec3> path;
  Spline<double> yaw;

  static Trajectory hover(double start, const Vec3& position, double yaw) {
    return {start, {std::vector<Vec3>(4, position), 0.1}, {std::vector<double>(4, yaw), 0.1}};
  }

  double stop() const { return start + path.duration(); }  // when it comes to rest
  double end() const { return start + std::max(path.duration(), yaw.duration()); }
  const Vec3& destination() const { return path.points.back(); }
  Setpoint at(double time) const { return {path.at(time - start), yaw.at(time - start)}; }
};

using Teammates = std::vector<Trajectory>;

// Horizontal metres to the nearest teammate at a moment. Drones never fly over each other.
inline double separation(const Teammates& teammates, const Vec2& position, double time) {
  double least = kInfinity;
  for (const Trajectory& other : teammates)
    least =
        std::min(least, (other.path.at(time - other.start).position.head<2>() - position).norm());
  return least;
}

}  // namespace zlr

// A pinhole depth camera. Its optical frame has z forward, x right and y down.
#pragma once

#include "zlr_flight/geometry.hpp"

namespace zlr {

using Depth = Image<float>;  // metres along the optical axis; infinite where nothing is in range

struct Camera {
  int width, height;
  double fx, fy, cx, cy;  // pixels
  double range;           // along a ray

  Vec3 ray(int row, int column) const {
    return Vec3((column - cx) / fx, (row - cy) / fy, 1).normalized();
  }
};

}  // namespace zlr

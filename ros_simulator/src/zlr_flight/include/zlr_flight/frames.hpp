// tf2's buffer. Its own Python module is built for the system's Python, not for the nodes'.
#pragma once

#include <array>
#include <memory>
#include <string>

namespace tf2 {
class BufferCore;
}

namespace zlr {

class TransformBuffer {
 public:
  using Transform = std::array<double, 7>;  // a translation, and a quaternion as x, y, z, w

  TransformBuffer();
  void add(const std::string& parent, const std::string& child, double time,
           const Transform& transform, bool is_static);

  // At time 0, the latest. Throws std::invalid_argument with tf2's reason if there is none.
  Transform lookup(const std::string& target, const std::string& source, double time) const;

 private:
  std::shared_ptr<tf2::BufferCore> core_;
};

}  // namespace zlr

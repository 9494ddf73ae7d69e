#include "zlr_flight/frames.hpp"

#include <tf2/buffer_core.h>
#include <tf2/exceptions.h>

namespace zlr {

TransformBuffer::TransformBuffer() : core_(std::make_shared<tf2::BufferCore>()) {}

void TransformBuffer::add(const std::string& parent, const std::string& child, double time,
                          const Transform& transform, bool is_static) {
  geometry_msgs::TransformStamped message;
  message.header.frame_id = parent, message.child_frame_id = child;
  message.header.stamp.fromSec(time);
  auto& [at, turn] = message.transform;
  at.x = transform[0], at.y = transform[1], at.z = transform[2];
  turn.x = transform[3], turn.y = transform[4], turn.z = transform[5], turn.w = transform[6];
  core_->setTransform(message, "tf", is_static);
}

TransformBuffer::Transform TransformBuffer::lookup(const std::string& target,
                                                   const std::string& source, double time) const {
  try {
    const auto [at, turn] = core_->lookupTransform(target, source, ros::Time(time)).transform;
    return {at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w};
  } catch (const tf2::TransformException& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace zlr

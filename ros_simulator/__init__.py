"""The policy in ROS 1. The nodes' logic is here; `src/` is the catkin workspace that starts it."""

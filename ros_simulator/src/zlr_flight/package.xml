<?xml version="1.0"?>
<package format="2">
  <name>zlr_flight</name>
  <version>0.1.0</version>
  <description>The flight library, and the nodes that map, plan and command</description>
  <maintainer email="zlr-explore@example.invalid">zlr-explore</maintainer>
  <license>unspecified</license>
  <buildtool_depend>catkin</buildtool_depend>
  <build_depend>eigen</build_depend>
  <depend>libnlopt-dev</depend>
  <depend>tf2</depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>zlr_msgs</exec_depend>
</package>

<?xml version="1.0"?>
<package format="2">
  <name>zlr_policy</name>
  <version>0.1.0</version>
  <description>The exploration policy: an occupancy grid in, a goal pose out</description>
  <maintainer email="zlr-explore@example.invalid">zlr-explore</maintainer>
  <license>unspecified</license>
  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>zlr_msgs</exec_depend>
</package>

<?xml version="1.0"?>
<package format="2">
  <name>zlr_sim</name>
  <version>0.1.0</version>
  <description>The simulator, the launch files and the rviz windows</description>
  <maintainer email="zlr-explore@example.invalid">zlr-explore</maintainer>
  <license>unspecified</license>
  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>rviz</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>zlr_flight</exec_depend>
  <exec_depend>zlr_policy</exec_depend>
</package>

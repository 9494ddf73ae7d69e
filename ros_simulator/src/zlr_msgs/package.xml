<?xml version="1.0"?>
<package format="2">
  <name>zlr_msgs</name>
  <version>0.1.0</version>
  <description>Trajectories and commands in RACER's wire formats, radio packets, and lockstep</description>
  <maintainer email="zlr-explore@example.invalid">zlr-explore</maintainer>
  <license>unspecified</license>
  <buildtool_depend>catkin</buildtool_depend>
  <build_depend>message_generation</build_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>message_runtime</exec_depend>
</package>

<!-- One drone of your own, or of your own simulator: docs/ros-robot.md. -->
<launch>
  <arg name="drone" default="1" doc="its number in the team"/>
  <arg name="drones" default="$(arg drone)" doc="the team's size"/>
  <arg name="frame" default="map" doc="the frame that the whole team maps in; z = 0 is the floor"/>
  <arg name="policy" default=""/>
  <arg name="set" default="" doc="NAME=VALUE words: options, and settings of parameter.py"/>

  <arg name="odometry" default="odometry"/>
  <arg name="depth" default="depth"/>
  <arg name="camera_info" default="camera_info"/>
  <arg name="points" default="points"/>
  <arg name="command" default="command"/>

  <group ns="zlr_launch" clear_params="true">
    <param name="folder" command="pwd"/>
  </group>
  <group ns="drone_$(arg drone)">
    <group ns="zlr" clear_params="true">
      <param name="drone" type="str" value="$(arg drone)"/>
      <param name="drones" type="str" value="$(arg drones)"/>
      <param name="frame" type="str" value="$(arg frame)"/>
      <param name="policy" type="str" value="$(arg policy)"/>
      <param name="set" type="str" value="$(arg set)"/>
      <!-- A real sensor is noisy, and a real controller less exact than the simulated one. -->
      <param name="depth_noise" value="0.02"/>
      <param name="margin" value="0.1"/>
    </group>
    <remap from="odometry" to="$(arg odometry)"/>
    <remap from="depth" to="$(arg depth)"/>
    <remap from="camera_info" to="$(arg camera_info)"/>
    <remap from="points" to="$(arg points)"/>
    <remap from="command" to="$(arg command)"/>

    <node pkg="zlr_flight" type="planner_node.py" name="planner" output="screen"/>
    <node pkg="zlr_policy" type="policy_node.py" name="policy" output="screen"/>
    <node pkg="zlr_flight" type="command_node.py" name="commander" output="screen"/>
  </group>
</launch>

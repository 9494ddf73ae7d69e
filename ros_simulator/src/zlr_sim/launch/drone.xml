<!-- One drone, after all those with lower numbers. -->
<launch>
  <arg name="drone"/>
  <arg name="rviz"/>
  <arg name="racer"/>

  <include file="$(dirname)/drone.xml" if="$(eval drone > 1)">
    <arg name="drone" value="$(eval drone - 1)"/>
    <arg name="rviz" value="$(arg rviz)"/>
    <arg name="racer" value="$(arg racer)"/>
  </include>

  <group ns="drone_$(arg drone)" clear_params="true">
    <param name="~drone" value="$(arg drone)"/>
    <remap if="$(arg racer)" from="odometry" to="/state_ukf/odom_$(arg drone)"/>
    <remap if="$(arg racer)" from="depth" to="/pcl_render_node/depth_$(arg drone)"/>
    <remap if="$(arg racer)" from="camera_pose" to="/pcl_render_node/sensor_pose_$(arg drone)"/>
    <remap if="$(arg racer)" from="command" to="/planning/pos_cmd_$(arg drone)"/>

    <node pkg="zlr_flight" type="planner_node.py" name="planner" output="screen"/>
    <node pkg="zlr_policy" type="policy_node.py" name="policy" output="screen"/>
    <node if="$(arg racer)" pkg="zlr_flight" type="command_node.py" name="commander" output="screen"/>
    <include if="$(arg rviz)" file="$(dirname)/window.xml">
      <arg name="view" value="drone"/>
    </include>
  </group>
</launch>

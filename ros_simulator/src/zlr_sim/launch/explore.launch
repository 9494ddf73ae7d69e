<!-- A whole mission. An empty argument keeps its default, from ros_simulator/options.py. -->
<launch>
  <arg name="map" default="" doc="a map file, a .pcd file, or a split such as medium/test"/>
  <arg name="drones" default="4"/>
  <arg name="policy" default="" doc="pretrained, a heuristic, or a weights file"/>
  <arg name="seed" default=""/>
  <arg name="out" default="" doc="the folder for episodes.csv"/>
  <arg name="rviz" default="true" doc="false flies headless, as fast as it goes"/>
  <arg name="set" default="" doc="NAME=VALUE words: options, and settings of parameter.py"/>

  <param name="use_sim_time" value="true"/>
  <param name="zlr/lockstep" value="true"/>
  <node pkg="zlr_sim" type="simulator_node.py" name="simulator" output="screen" required="true"
        clear_params="true">
    <param name="map" type="str" value="$(arg map)"/>
    <param name="out" type="str" value="$(arg out)"/>
    <param name="linger" value="$(arg rviz)"/>
    <param name="pace" value="$(eval 1 if rviz else 0)"/>
  </node>
  <include file="$(dirname)/team.xml" pass_all_args="true">
    <arg name="racer" value="false"/>
  </include>
</launch>

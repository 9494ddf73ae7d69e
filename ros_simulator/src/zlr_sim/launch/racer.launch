<!-- Our planner and policy alone, on the topics of RACER's simulator and renderer. -->
<launch>
  <arg name="bounds" default="-7,-15,7,15" doc="west,south,east,north of the box to explore"/>
  <arg name="drones" default="4"/>
  <arg name="policy" default=""/>
  <arg name="seed" default=""/>
  <arg name="rviz" default="true"/>
  <arg name="set" default=""/>

  <param name="use_sim_time" value="false"/>
  <param name="zlr/lockstep" value="false"/>
  <param name="zlr/camera" value="racer"/>
  <param name="zlr/per_axis_limits" value="true"/>
  <!-- Its topics give one frame three names, and its renderer writes 0 where a ray meets nothing. -->
  <param name="zlr/use_tf" value="false"/>
  <param name="zlr/zero_is_miss" value="true"/>
  <param name="zlr/bounds" type="str" value="$(arg bounds)"/>
  <include file="$(dirname)/team.xml" pass_all_args="true">
    <arg name="racer" value="true"/>
  </include>
</launch>

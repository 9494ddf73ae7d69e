<!-- An rviz window. devel/setup.bash names the library that keeps its ports on loopback. -->
<launch>
  <arg name="view"/>
  <node pkg="rviz" type="rviz" name="rviz" args="-d $(find zlr_sim)/rviz/$(arg view).rviz">
    <env name="LD_PRELOAD" value="$(optenv ZLR_LOOPBACK) $(optenv LD_PRELOAD)"/>
    <remap from="/tf" to="tf"/>
  </node>
</launch>

<!-- What all nodes share, the team's window, and the drones. -->
<launch>
  <group ns="zlr" clear_params="true">
    <param name="drones" type="str" value="$(arg drones)"/>
    <param name="policy" type="str" value="$(arg policy)"/>
    <param name="seed" type="str" value="$(arg seed)"/>
    <param name="set" type="str" value="$(arg set)"/>
  </group>
  <group ns="zlr_launch" clear_params="true">
    <param name="folder" command="pwd"/>
  </group>

  <!-- A number that is out of range starts no drone, and the other nodes say what is wrong. -->
  <include file="$(dirname)/drone.xml" if="$(eval str(drones).isdigit() and 0 &lt; drones &lt;= 128)">
    <arg name="drone" value="$(arg drones)"/>
    <arg name="rviz" value="$(arg rviz)"/>
    <arg name="racer" value="$(arg racer)"/>
  </include>

  <group if="$(arg rviz)" ns="team">
    <node pkg="zlr_sim" type="display_node.py" name="display" output="screen"/>
    <include file="$(dirname)/window.xml">
      <arg name="view" value="team"/>
    </include>
  </group>
</launch>

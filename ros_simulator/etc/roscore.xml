<!-- ROS's core without rosout, which listens on every interface whatever ROS_IP says. -->
<launch>
  <param name="/rosversion" command="rosversion roslaunch"/>
</launch>

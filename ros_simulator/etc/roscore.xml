<!-- ROS's core without rosout, which listens on every interface whatever ROS_IP says. -->
<launch/>

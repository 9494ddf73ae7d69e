# The wire format of RACER's and FUEL's quadrotor_msgs/PositionCommand. The checksum covers every
# name, so the misspelt constant stays.
uint8 TRAJECTORY_STATUS_EMPTY=0
uint8 TRAJECTORY_STATUS_READY=1
uint8 TRAJECTORY_STATUS_COMPLETED=3
uint8 TRAJECTROY_STATUS_ABORT=4
uint8 TRAJECTORY_STATUS_ILLEGAL_START=5
uint8 TRAJECTORY_STATUS_ILLEGAL_FINAL=6
uint8 TRAJECTORY_STATUS_IMPOSSIBLE=7

Header header
geometry_msgs/Point position
geometry_msgs/Vector3 velocity
geometry_msgs/Vector3 acceleration
float64 yaw
float64 yaw_dot
float64[3] kx  # the controller's position gains
float64[3] kv  # and its velocity gains
uint32 trajectory_id
uint8 trajectory_flag

# The wire format of RACER's bspline/Bspline.
int32 drone_id
int32 order  # the degree: 3
int64 traj_id
time start_time
float64[] knots  # four more than the points, from -3 steps
geometry_msgs/Point[] pos_pts
float64[] yaw_pts
float64 yaw_dt

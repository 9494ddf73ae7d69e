# What a drone says of itself, in core_sim's frame: metres with y down, and degrees.
int32 drone
float64 time
float64[2] position
float64 heading
float64[2] goal
float64 goal_heading
int64 free_cells  # in its belief
int32 decisions
bool is_finished  # nothing that is left can be reached
float64[] visits  # time, x, y of each place flown to

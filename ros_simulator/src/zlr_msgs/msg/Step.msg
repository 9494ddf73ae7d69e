# Lockstep. From the simulator: take a step. From a node: that step is taken.
int64 index
# The messages that belong to the step, in order: each is "publisher topic".
string[] sent

# One radio broadcast. ros_simulator/radio.py packs it.
Report[] reports  # the sender's own, then the last that it has heard of each teammate
int32[2] corner   # of the map, in cells from the origin: column and row, with y down
uint16[2] shape   # rows and columns
uint8[] cells     # through zlib: the map's cells on /radio/packets, its columns on /radio/columns
string frame_id

"""The wildfire patrol's settings (docs/patrol.md). Lengths are metres and times seconds.

Edit a value here, or override it with `--set NAME=VALUE` or in the top-level `parameter.py`.
"""

PATROL_POINTS = 5
PATROL_DRONES = 2
PATROL_HORIZON = 3600.0  # the length of an episode
PATROL_SPEED = 5.0
PATROL_FLIGHT_OVERHEAD = 5.0  # added to each flight, to speed up, brake and settle
PATROL_FLIGHT_NOISE = 0.1  # a flight takes up to this share more or less time
PATROL_TAKEOFF_TIME = 10.0
PATROL_LANDING_TIME = 15.0
PATROL_ACT_TIME = 10.0  # of one watch, or of one spell on the charger
PATROL_DRAIN = 1 / 3  # percent of the battery per second in the air
PATROL_CHARGE = 1.0  # percent per second on the charger

PATROL_FIRE_GAP = 60.0  # between the fire's ticks; the chances below are per tick
PATROL_IGNITION = 0.1  # of a new fire, while nothing burns
PATROL_SPREAD = 0.1  # to each of a burning cell's four neighbours
PATROL_EXTINCTION = 0.1  # that a cell goes out,
PATROL_EXTINCTION_GROWTH = 0.005  # plus this for each minute that it has burned
PATROL_FIRE_CELL = 10.0  # the side of the fire's cells on a map

PATROL_REWARD_EXHAUSTED = -5000.0
PATROL_REWARD_ARRIVAL = 20.0  # at a watch point
PATROL_REWARD_STAY = -20.0  # for a flight to where the drone already is
PATROL_REWARD_WATCH = 20.0  # times 1 + the minutes since the point was last watched
PATROL_REWARD_FIRE = 20.0  # for watching a fire, over 1 + (watches since the last flight) / 5

PATROL_RECHARGE_BELOW = 22.0  # `round_robin` turns home rather than land with less, in percent
PATROL_RECHARGE_TO = 100.0

PATROL_TABLE_STEPS = 3_000_000  # of a training run
PATROL_LEARNING_RATE = 0.9
PATROL_RATE_DECAY = 3.0  # the rate is scaled by (share of the run left) ** this; 0 keeps it
PATROL_DISCOUNT = 0.9
PATROL_DISCOUNT_TIME = 20.0  # that the discount is for, about a step; 0 discounts per step
PATROL_GREEDY = 0.9  # the share of training steps that take the table's best action
PATROL_TABLE_LIMIT = 10_000_000  # joint states times joint actions
PATROL_DQN_STEPS = 1_000_000
PATROL_DQN_FLOOR = -700.0  # on a drone's reward in DQN training; -5000 would drown all the rest
PATROL_VALIDATION_EPISODES = 50

PATROL_LINKS = ("udpin://127.0.0.1:14540", "udpin://127.0.0.1:14541")  # one for each PX4 vehicle
PATROL_ALTITUDE = 10.0  # of the first vehicle, above its home
PATROL_ALTITUDE_GAP = 3.0  # each further vehicle flies this much higher
PATROL_CLEARANCE = 1.0  # on a map, from any route or orbit to the nearest wall or unknown cell
PATROL_ORBIT_RADIUS = 2.0  # or less, where the clearance leaves less
PATROL_ORBIT_SPEED = 1.5
PATROL_TIMEOUT = 60.0  # for a vehicle to connect, take off or land, or to be late at a waypoint

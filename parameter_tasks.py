# --- Wildfire patrol (docs/patrol.md) --------------------------------------------------------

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
PATROL_ORBIT_RADIUS = 2.0
PATROL_ORBIT_SPEED = 1.5
PATROL_TIMEOUT = 60.0  # for a vehicle to connect, take off or land, or to be late at a waypoint

# --- The 2v2 arena (docs/arena.md) -----------------------------------------------------------

ARENA_MAX_STEPS = 1800  # of 0.1 s; a game that lasts so long has no winner
ARENA_REWARD_MOVE = -0.1  # each robot earns one of these five for its move,
ARENA_REWARD_CRASH = -100.0
ARENA_REWARD_OWN_BONUS = 10.0
ARENA_REWARD_ENEMY_BONUS = -100.0
ARENA_REWARD_PENALTY_ZONE = -100.0
ARENA_REWARD_HOLD_FIRE = -0.1  # and one of these three for its gun
ARENA_REWARD_HIT = 10.0
ARENA_REWARD_FAILED_SHOT = -10.0
ARENA_REWARD_WIN = 1000.0

ARENA_OPPONENTS = ("random", "script", "script", "script")  # training games are dealt these in turn
ARENA_STEPS = 2_000_000  # of a training run
ARENA_VALIDATION_GAMES = 100  # against each opponent

# --- Dueling DQN, for the patrol and the arena -----------------------------------------------

DQN_WIDTH = 128  # of both hidden layers
DQN_EPISODES = 64  # stepped together
DQN_REPLAY_SIZE = 200_000  # steps
DQN_BATCH_SIZE = 128
DQN_SAMPLES_PER_STEP = 2.0  # how often a step is replayed, on average
DQN_RETURN_STEPS = 3  # whose rewards are summed before the target network takes over
DQN_DISCOUNT = 0.98  # per arena step, or per PATROL_ACT_TIME
DQN_REWARD_SCALE = 0.01
DQN_LEARNING_RATE = 1e-3  # falls to 0 over a run
DQN_MAX_GRADIENT_NORM = 5.0
DQN_TARGET_GAP = 200  # updates between copies to the target network
DQN_EPSILON = (1.0, 0.02)  # the chance of a random action, at first and at last
DQN_EPSILON_SHARE = 0.15  # of a run, over which that chance decays

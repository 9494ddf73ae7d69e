"""Every setting of exploration, and the only place for its default.

Edit a value here, or override it for one command with `--set NAME=VALUE`. Lengths are metres,
times seconds and angles degrees. `core_sim/settings.py` holds each setting's type and limits.
"""

# --- World -----------------------------------------------------------------------------------

DRONES = 4  # in evaluation and validation; training draws from TRAIN_DRONES
CELL_SIZE = 0.4
FOV = 120.0
SENSOR_RANGE = 10.0
VELOCITY = 1.0
YAW_RATE = 35.0
# On the way to its chosen heading, a drone looks at the unknown ("sweep") or along its route
# ("path"), or turns at once ("goal").
YAW_MODE = "sweep"
LAUNCH_SPACING = 4.0  # of the lattice that drones start on
STANDOFF = None  # a drone stops up to this far short of its node; None is 0.6 of SENSOR_RANGE
LEAST_FLIGHT = 2.0  # but not before it has flown this far
REPLAN = "arrival"  # "target_seen" also decides once the goal's frontier has been seen
TARGET_SEEN_SHARE = 0.8  # of the goal's frontier cells

RADIO_MODEL = "range"  # "signal" is IR2's path-loss model, in which walls matter
COMM_RANGE = 30.0  # of the "range" model; may be float("inf")
SIGNAL_BUDGET = 50.0  # dB that a "signal" link may lose
SIGNAL_NOISE = 13.0  # dB; each episode draws its wall loss and its fading from 0 to this

PACKET_LOSS = 0.0  # the chance that a link is down, for each pair and second
RADIO_DELAY = 0.0  # before a drone's pose, goal and finds reach those linked to it
SENSOR_DROPOUT = 0.0  # the chance that a drone's camera shows nothing, for each second
FAILED_DRONES = 0  # stop for good at random moments; the others are not told

SUCCESS_RATE = 0.99  # of the reachable free cells
SUCCESS_SCOPE = "team"  # or "every_drone"
# Time runs out at BASE_TIME + free area / (SWEEP_SHARE * VELOCITY * SENSOR_RANGE * sqrt(drones)).
BASE_TIME = 300.0
SWEEP_SHARE = 0.15

# --- Graph -----------------------------------------------------------------------------------

CLUSTER_RADIUS = 8.0  # a frontier that reaches farther from its mean is split
MIN_CLUSTER_CELLS = 1  # smaller clusters are ignored while larger ones exist; a door has 2 or 3
NODE_IN_VIEW = 0.9  # the default heading keeps the node within this share of the field of view
TURN_COST = 0.2  # a heading's gain is divided by 1 + this times the seconds lost turning to it
PLACE_SPACING = 10.0  # visited places this close, and in sight of each other, share a node
MAX_PLACES = 128  # visited nodes; on a map that needs more, the oldest are left out
TEAMMATE_VIEWPOINTS = False  # also offer the last known places of teammates that are out of range

# IR2's rendezvous value. Lengths are in sensor ranges (IR2's is 80 pixels).
SURPLUS_AREA = 600.0  # m² that a teammate lacks for a full value; more counts no higher
SURPLUS_LEAST_AREA = 48.0  # m² under which a teammate is not worth meeting
RENDEZVOUS_BASE = 0.1  # added along the whole route to the teammate
RENDEZVOUS_SPACING = 0.375  # between the points of that route
RENDEZVOUS_REACH = 0.625  # from a point to the nodes that take its value
RENDEZVOUS_NEAR = 0.375  # nodes this near the drone are worth nothing

# --- Maps ------------------------------------------------------------------------------------

MAP_FOLDER = "map"  # the datasets, and the collection built from them
SPLIT_SHARES = (0.70, 0.15, 0.15)  # train, val, test
SAME_LAYOUT_SHARE = 0.015  # maps that differ in no more of their free cells are one layout
# Patterns for the names of the folders above a file.
SKIPPED_FOLDERS = ("maps_priori*",)  # ORION's guesses of a map
TEST_FOLDERS = ("maps_test_MARVEL", "maps_test_DARE", "buildings/*/test")  # never trained on
GENERATED_MAPS = (100, 20, 70)  # train, val and test maps for each family and tier


def grade(area: float, density: float) -> str:
    """A map's tier, from its reachable m² and the share of obstacles in their bounding box."""
    if area >= 5000 or (area >= 4000 and density >= 0.53):
        return "hard"
    return "easy" if area < 3200 and density < 0.60 else "medium"


# --- Reward ----------------------------------------------------------------------------------

# One weight for each term in core_sim/reward.py.
REWARD_DISTANCE = -1 / 60  # per metre flown
REWARD_TIME = -1 / 60  # per second
REWARD_TURN = -0.05  # per half turn
REWARD_OWN_GAIN = 0.3 / 600  # per unknown cell in view at the goal
REWARD_TEAM_GAIN = 1 / 3000  # per free cell that the team newly saw
REWARD_OVERLAP = -0.1 / 3000  # per free cell that a second drone sensed
REWARD_RENDEZVOUS = 0.05  # per unit of the goal's rendezvous value
REWARD_SUCCESS = 1.0

# --- Heuristic policies ----------------------------------------------------------------------

UTILITY_POWER = 0.21  # `utility` maximises the gain to this power, over the travel time

# `coordinated` maximises these terms, less its travel time in seconds.
COORDINATED_GAIN = 1.8  # times the logarithm of the unknown cells in view
COORDINATED_SIZE = 5.4  # times the logarithm of the cluster's cells
COORDINATED_DEPTH = 5.9  # times the logarithm of the metres of unknown behind it
COORDINATED_SPREAD = 0.38  # times the path length from the nearest teammate's goal,
COORDINATED_SPREAD_LIMIT = 16.0  # counted up to this
COORDINATED_YIELD = 7.0  # taken off for each teammate whose goal is closer than this drone

# `tour` minimises the metres of the linked drones' tours.
TOUR_FORESIGHT = 0.062  # what a metre counts after the first leg
TOUR_TEAMMATES = 0.54  # and on a teammate's first leg
TOUR_STOP = 1.9  # added for each later viewpoint
TOUR_BALANCE = 0.0135  # times the square of each tour's cost
TOUR_GAIN = 1.7  # off the drone's own first leg, as for `coordinated`
TOUR_SIZE = 0.91
TOUR_DEPTH = 2.5
TOUR_SPREAD = 0.45
TOUR_SPREAD_LIMIT = 34.0

# In `mmpf`, a frontier lowers the potential by its width over the path length to it.
MMPF_REPULSION = 0.33  # a linked teammate raises it by this for each metre
MMPF_RADIUS = 5.7  # that a place lies within this of the teammate

# `rrt` maximises a frontier's unknown m² times its weight, less the metres to it.
RRT_GAIN = 0.1  # that weight
RRT_GAIN_RADIUS = 7.0  # of the disc in which the unknown is counted
RRT_HYSTERESIS = 1.5  # the weight grows by this share
RRT_HYSTERESIS_RADIUS = 8.9  # for frontiers this near the drone
RRT_SAMPLES = 600  # for each tree and decision: 100 a second, over a usual flight

VORONOI_BREADTH = 5e-5  # what a metre from the drone's launch counts, against one from the drone

# `oracle` adds these to `coordinated`'s score, for the free space truly unseen behind a frontier.
ORACLE_AREA = 2.1  # times the logarithm of its m²
ORACLE_SLIVER = 16.0  # taken off in full if there is none, and less and less
ORACLE_SLIVER_SHARE = 0.0038  # up to this share of the map
ORACLE_ROLLOUTS = 8  # other ways to the episode's end that it tries

# `tuned_prior` adds these multiples of the candidates' features to the prior's logits.
TUNED_PRIOR_INDOORS = {
    "flight_extra_time_linear": -17.7,
    "flight_extra_time": 0.4,
    "flight_log_gain": 1.9,
    "under_3_m2": 1.1,
    "under_12_m2": -1.5,
    "others_lost": -1.6,
    "place_age": -1.5,
    "linked_lead_near": 4.6,
}
TUNED_PRIOR_INDOORS_SHORT_RADIO = {
    "flight_extra_time": -1.0,
    "under_3_m2": 3.4,
    "unlinked_slack": -0.4,
    "unlinked_approach": -1.6,
    "unlinked_mine": -1.3,
    "place_from_start": -0.1,
}
TUNED_PRIOR_SHORT_RADIO = {
    "flight_extra_time_linear": -0.1,
    "under_3_m2": -4.6,
    "under_40_m2": -5.1,
    "unlinked_slack": -0.1,
    "unlinked_approach": -4.2,
    "unlinked_mine": 0.3,
    "unlinked_crowd": -1.3,
    "unlinked_meeting": 0.0,
    "place_from_start": 4.0,
    "place_age": -2.5,
}

# --- Networks --------------------------------------------------------------------------------

EMBEDDING_DIM = 128
MLP_HIDDEN_DIM = 128
GAT_LAYERS = 6
GAT_HEADS = 8
GCN_LAYERS = 2
USE_TRAVEL_FEATURES = True
USE_CANDIDATE_FEATURES = True  # those that the prior sees, added to each candidate's node
USE_CLOSE_UPS = False  # and the cells around that node, which a small map image cannot show
USE_MAP_ENCODER = True
LEARN_HEADING = True  # False holds the heading of the best gain
USE_PRIOR = False  # follows the weights: those from learner.pretrain have one
PRIOR_WIDTH = 64
USE_PRIVILEGED_CRITIC = True
HINTERLAND_REACH = 80.0  # how far from a frontier or a node the critic is told the truth
HEADING_REFERENCE = "best_gain"  # what a heading output of 0.5 means; "world" means 180 degrees

MAP_SCALE_FACTOR = 1.2  # the map image's side, in explored extents
MAP_IMAGE_SIZES = (224,)  # pixels; a crop is padded to the next size, or shrunk to the last
# A model on the Hugging Face hub, a folder that holds one, or "scratch" for a new, small Swin.
SWIN_BACKBONE = "microsoft/swin-tiny-patch4-window7-224"
FINE_TUNE_SWIN = False  # a "scratch" Swin is always trained
SWIN_PATCH = 4  # must be the backbone's
SWIN_WIDTH = 16  # these three shape a "scratch" Swin only
SWIN_DEPTHS = (1, 1)
SWIN_WINDOW = 4

# --- Training --------------------------------------------------------------------------------

ALGORITHM = "sac"  # docs/extending.md shows how to add another
DEVICE = "auto"  # CUDA if there is one; or "cpu", "cuda:1", ...
BFLOAT16_DEVICES = ("cuda",)  # run the encoders in it; add "cpu" for one with AVX-512 BF16
COMPILE_DEVICES = ()  # on which torch.compile fuses the attention layers
CUDA_GRAPHS = False  # True records an update once for each size of graph, and replays it
NUM_META_AGENT = 16  # workers, at most one a core; 0 simulates in the learner's process
USE_RAY = True  # False makes the workers plain processes of this machine
RAY_ADDRESS = ""  # of a cluster to join, such as "auto"; empty starts Ray here, on loopback
PARALLEL_EPISODES = 32  # that each collector steps together

# Each episode draws from these (low, high) ranges. None keeps the world's own setting.
TRAIN_DRONES = (2, 8)
TRAIN_COMM_RANGE = None  # uniform in 1 / range, so that the high end may be float("inf")
TRAIN_FOV = None
TRAIN_SENSOR_RANGE = None
# Then each (chance, {setting: value}) is applied with its own chance. A key "MAPS" keeps one to the
# maps whose names match that pattern.
TRAIN_VARIANTS = ()
TRAIN_BUILDING_SHARE = 0.3  # of the maps, with no --maps: real floors, or else generated ones
AUGMENT_MAPS = True  # with random flips and rotations

# The curriculum adds the next tier when the policy does this well on the present one.
CURRICULUM = True  # False trains on all tiers from the start
PROMOTION_SUCCESS = 0.95  # share of validation episodes
PROMOTION_TIME = 1.0  # completion time, over that of `nearest`
EARLIER_TIER_WEIGHT = 0.5  # how often a map of an earlier tier is drawn, against one of the present
VALIDATION_MAPS = 16  # per tier
VALIDATION_GAP = 300_000  # decisions; a quarter of that before the last tier

# A new run imitates a teacher on its own states, and SAC then goes on from there.
IMITATION_DECISIONS = 500_000  # 0 is SAC from scratch
TEACHER = "tuned_prior"  # or "prior", a heuristic, or a weights file
IMITATION_LEARNING_RATE = 2e-3  # the actor's, at first; it then falls
IMITATION_USES_MAP = False  # False keeps the slow map branch off until SAC begins
FINE_TUNING_SHARE = 0.2  # of LEARNING_RATE, for an actor that starts SAC from a good policy

REPLAY_SIZE = 50_000  # decisions
WARMUP_DECISIONS = 5000  # in the replay before the first update
SAMPLES_PER_DECISION = 8.0  # how often a decision is replayed, on average
BATCH_SIZE = 512
RETURN_STEPS = 1  # decisions whose rewards are summed before the critic takes over
DISCOUNT = 0.96  # per second
LEARNING_RATE = 6e-4
TEMPERATURE_LEARNING_RATE = 3e-3
INITIAL_TEMPERATURE = 0.05
VIEWPOINT_ENTROPY = 0.2  # the target, as a share of the most that the candidates allow
HEADING_SPREAD = 12.0  # degrees; the target entropy is that of a Gaussian this wide
# For a taught policy, the divergence from it replaces both entropies.
PRIOR_TEMPERATURE = 0.3  # the reward that a nat of it costs; the temperatures rise from there
PRIOR_DIVERGENCE = 0.1  # only to keep it under so many nats
TARGET_RATE = 0.01  # how far the target critic moves towards the critic in an update
AVERAGE_RATE = 0.002  # the same for the actor that is validated and saved; 1 takes the latest
MAX_GRADIENT_NORM = 5.0

SAVE_GAP = 600.0  # seconds between saves of the weights and the resume state
LOG_GAP = 20_000  # decisions between points of the curves
SWANLAB_MODE = "offline"  # or "disabled"; "online" uploads the curves and settings to SwanLab

# --- Pretraining: PPO on the prior -----------------------------------------------------------

PRETRAIN_EPISODES = 128  # in a round
PRETRAIN_LEARNING_RATE = 5e-3
PRETRAIN_HORIZON = 30.0  # seconds over which a decision is judged, before its value takes over
PRETRAIN_TEMPERATURE = 0.3  # seconds that a nat of entropy is worth
PRETRAIN_SLIVER_COST = 6.0  # seconds, for choosing a frontier that has less behind it than
PRETRAIN_SLIVER_SHARE = 0.0015  # this share of the map
PRETRAIN_VALIDATION_GAP = 1_000_000  # decisions

# --- Pictures --------------------------------------------------------------------------------

SAVE_IMG_GAP = 1000  # training episodes between GIFs; 0 draws none
GIF_DURATION = 0.5  # seconds that a frame is shown
FRAME_GAP = 4.0  # simulated seconds between frames
PLOT_DPI = 150

# --- Profiles: what `--profile NAME` changes -------------------------------------------------

PROFILES: dict[str, dict[str, object]] = {
    "default": {},  # for a GPU
    "compact": {  # trains on a CPU
        "EMBEDDING_DIM": 48,
        "MLP_HIDDEN_DIM": 64,
        "GAT_LAYERS": 2,
        "GAT_HEADS": 2,
        "GCN_LAYERS": 1,
        "MAP_IMAGE_SIZES": (64,),
        "SWIN_BACKBONE": "scratch",
        "SWIN_PATCH": 8,
        "PARALLEL_EPISODES": 16,
        "REPLAY_SIZE": 100_000,
        "WARMUP_DECISIONS": 1000,
        "SAMPLES_PER_DECISION": 2.0,
        "BATCH_SIZE": 96,
        "LEARNING_RATE": 7e-4,
        "IMITATION_DECISIONS": 60_000,
        "IMITATION_LEARNING_RATE": 4e-3,
        "VALIDATION_MAPS": 10,
        "VALIDATION_GAP": 40_000,
        "LOG_GAP": 2000,
    },
}
PROFILES["pretrained"] = PROFILES["compact"] | {  # how the shipped weights were trained
    "EMBEDDING_DIM": 64,
    "MLP_HIDDEN_DIM": 128,
    "GAT_HEADS": 4,
    "USE_CLOSE_UPS": True,
    "GENERATED_MAPS": (200, 20, 70),
    "CURRICULUM": False,
    "REPLAY_SIZE": 150_000,
    "WARMUP_DECISIONS": 2000,
    "IMITATION_DECISIONS": 260_000,
    "IMITATION_LEARNING_RATE": 3e-3,
    "VALIDATION_GAP": 300_000,
    "PARALLEL_EPISODES": 32,
    "RETURN_STEPS": 3,  # the critic must look as far ahead as the teacher did
    "DISCOUNT": 0.99,
    "TRAIN_VARIANTS": (
        (0.1, {"COMM_RANGE": 18}),
        (0.35, {"COMM_RANGE": "inf"}),
        (0.15, {"REPLAN": "target_seen"}),
        (0.25, {"SUCCESS_SCOPE": "every_drone"}),
        (0.4, {"COMM_RANGE": 10, "SUCCESS_SCOPE": "every_drone"}),
        (0.04, {"FOV": 79, "SENSOR_RANGE": 4.5}),  # RACER's camera
        (0.9, {"MAPS": "pillars_*", "FOV": 79, "SENSOR_RANGE": 4.5}),
    ),
}

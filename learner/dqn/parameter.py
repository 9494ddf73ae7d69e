"""The settings of the Dueling DQN, for the patrol and the arena.

Edit a value here, or override it with `--set NAME=VALUE` or in the top-level `parameter.py`.
"""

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

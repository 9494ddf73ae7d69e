"""The 2v2 arena's settings (docs/arena.md).

Edit a value here, or override it with `--set NAME=VALUE` or in the top-level `parameter.py`.
"""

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

# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The rules, for many games at once.

A robot's action is 2 * move + fire, and a team's is 16 * its first robot's + its second's.
"""

import numpy as np

from libc.math cimport lroundf
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport abs

from .field cimport HEIGHT, MOVES, ROBOT_SIDE, WIDTH
from .field cimport hits_wall, in_cone, in_sight, moved, zone_under

cdef enum:
    DAMAGE = 100
    START_AMMO = 50
    RESUPPLY = 100
    SHOT_HEAT = 20
    COOLING = 12
    PENALTY_STEPS = 100
    PERIOD_STEPS = 300

cpdef enum Outcome:
    PLAYING
    BLUE_WINS
    RED_WINS
    BOTH_LOSE
    TIME_UP

STEP_SECONDS = 0.1
LIMITS = {"health": MAX_HEALTH, "ammo": MAX_AMMO, "heat": MAX_HEAT}
ROBOT = np.dtype(
    [(name, "i4") for name in ("x", "y", "gun", *LIMITS, "no_shoot", "no_move", "zone", "target")]
)
GAME = np.dtype(
    [("robots", ROBOT, 4), ("codes", "i4", ZONES), ("spent", "i4", ZONES)]
    + [("steps", "i4"), ("outcome", "i4"), ("zone_seed", "u8"), ("player_seed", "u8")]
)
assert GAME.itemsize == sizeof(Game)

cdef Point[4] STARTS = [Point(500, 3980), Point(500, 500), Point(7580, 500), Point(7580, 3980)]


cdef class Games:
    """One game for each seed. `state` is a live view of them, as records."""

    def __cinit__(self, seeds, settings):
        self.state = np.zeros(len(seeds), GAME)
        self.state["zone_seed"] = seeds
        self.state["player_seed"] = ~self.state["zone_seed"]
        cdef uint8_t[::1] memory = self.state.view(np.uint8)
        self.games, self.size = <Game*>&memory[0], len(seeds)
        self.max_steps = settings.ARENA_MAX_STEPS
        self.rewards = {name.removeprefix("ARENA_REWARD_").lower(): v for name, v in settings}
        cdef Py_ssize_t i
        for i in range(self.size):
            start(&self.games[i])

    def step(self, const int64_t[:] blue not None, const int64_t[:] red not None):
        """Play 0.1 s of every game that is not over. Returns the rewards, (games, teams)."""
        cdef Py_ssize_t i
        if blue.shape[0] != self.size or red.shape[0] != self.size:
            raise ValueError(f"each team needs {self.size} actions")
        for i in range(self.size):
            if not (0 <= blue[i] < 256 and 0 <= red[i] < 256):
                raise ValueError("actions run from 0 to 255")
        result = np.zeros((self.size, 2))
        cdef double[:, ::1] earned = result
        for i in range(self.size):
            if self.games[i].outcome == PLAYING:
                play(&self.games[i], blue[i], red[i], &self.rewards, &earned[i, 0])
                if self.games[i].outcome == PLAYING and self.games[i].steps >= self.max_steps:
                    self.games[i].outcome = TIME_UP
        return result

    def restart_finished(self):
        cdef Py_ssize_t i
        for i in range(self.size):
            if self.games[i].outcome != PLAYING:
                start(&self.games[i])

    def observe(self):
        """(games, 30): x, y, gun angle, health, ammunition and heat of each robot; zone codes."""
        result = np.empty((self.size, STATE_SIZE), np.float32)
        cdef float[:, ::1] states = result
        cdef Py_ssize_t i
        for i in range(self.size):
            write_state(&self.games[i], &states[i, 0])
        return result


cdef void start(Game* game) noexcept nogil:
    cdef int k
    for k in range(4):
        game.robots[k] = Robot(STARTS[k], 4 * (k // 2), MAX_HEALTH, START_AMMO, 0, 0, 0, -1, -1)
    game.steps, game.outcome = 0, PLAYING
    deal_zones(game)


cdef void play(Game* game, int blue, int red, const Rewards* pay, double* earned) noexcept nogil:
    cdef int[4] actions = [blue // 16, blue % 16, red // 16, red % 16]
    cdef int turn, k, target
    # So that neither colour is favoured, they take turns to move first, and all shoot at once.
    for turn in range(4):
        k = (turn + 2 * game.steps) & 3
        if game.robots[k].health:
            earned[k // 2] += drive(game, k, actions[k] // 2, pay)
    for k in range(4):
        game.robots[k].target = -1
        if game.robots[k].health:
            earned[k // 2] += shoot(game, k, actions[k] % 2, pay)
    for k in range(4):
        target = game.robots[k].target
        if target >= 0:
            game.robots[target].health = max(game.robots[target].health - DAMAGE, 0)

    cdef bint blue_lives = game.robots[0].health or game.robots[1].health
    cdef bint red_lives = game.robots[2].health or game.robots[3].health
    if blue_lives != red_lives:
        game.outcome = BLUE_WINS if blue_lives else RED_WINS
        earned[red_lives] += pay.win
    elif not blue_lives:
        game.outcome = BOTH_LOSE
    game.steps += 1
    if game.steps % PERIOD_STEPS == 0:
        deal_zones(game)


cdef double drive(Game* game, int k, int move, const Rewards* pay) noexcept nogil:
    cdef Robot* robot = &game.robots[k]
    robot.gun = move
    if robot.no_move:
        robot.no_move -= 1
        return pay.move
    if crashes(game, k, moved(robot.at, move)):
        return pay.crash
    cdef int before = robot.zone
    robot.at = moved(robot.at, move)
    robot.zone = zone_under(robot.at, 0)
    if robot.zone in (-1, before) or game.spent[robot.zone]:
        return pay.move
    return enter_zone(game, k, pay)


cdef double enter_zone(Game* game, int k, const Rewards* pay) noexcept nogil:
    cdef Robot* robot = &game.robots[k]
    cdef int code = game.codes[robot.zone], team = code & 1, member
    if code == NO_SHOOT:
        robot.no_shoot = PENALTY_STEPS
        return pay.penalty_zone
    if code == NO_MOVE:
        robot.no_move = PENALTY_STEPS
        return pay.penalty_zone
    game.spent[robot.zone] = True
    for member in range(2 * team, 2 * team + 2):
        robot = &game.robots[member]
        if robot.health and code == HEAL + team:
            robot.health = min(robot.health + HEALING, MAX_HEALTH)
        elif robot.health:
            robot.ammo = min(robot.ammo + RESUPPLY, MAX_AMMO)
    return pay.own_bonus if team == k // 2 else pay.enemy_bonus


cdef double shoot(Game* game, int k, bint fire, const Rewards* pay) noexcept nogil:
    cdef Robot* robot = &game.robots[k]
    cdef bint fires = fire and can_fire(robot)
    robot.no_shoot = max(robot.no_shoot - 1, 0)
    if not fires:
        robot.heat = max(robot.heat - COOLING, 0)
        return pay.failed_shot if fire else pay.hold_fire
    robot.ammo -= 1
    robot.heat = min(robot.heat + SHOT_HEAT, MAX_HEAT)
    robot.target = target_of(game, k, robot.at, robot.gun)
    return pay.failed_shot if robot.target < 0 else pay.hit


cdef void deal_zones(Game* game) noexcept nogil:
    cdef int[3] kinds = [HEAL, AMMO, NO_SHOOT]
    cdef int k, pick
    for k in range(3):
        pick = k + draw(&game.zone_seed, 3 - k)
        kinds[k], kinds[pick] = kinds[pick], kinds[k]
        game.codes[k] = kinds[k] + draw(&game.zone_seed, 2)
        game.codes[k + 3] = game.codes[k] ^ 1
        game.spent[k] = game.spent[k + 3] = False
    for k in range(4):
        game.robots[k].zone = -1


cdef int draw(uint64_t* seed, int choices) noexcept nogil:
    """From 0 to `choices` - 1, by SplitMix64."""
    seed[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (seed[0] ^ seed[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return (bits >> 32) * choices >> 32


cdef bint crashes(const Game* game, int k, Point to) noexcept nogil:
    """Wrecks stay in the way."""
    cdef int other
    cdef Point at
    for other in range(4):
        at = game.robots[other].at
        if other != k and abs(at.x - to.x) <= ROBOT_SIDE and abs(at.y - to.y) <= ROBOT_SIDE:
            return True
    return hits_wall(to, 0)


cdef bint can_fire(const Robot* robot) noexcept nogil:
    return robot.ammo > 0 and robot.heat < MAX_HEAT and not robot.no_shoot


cdef int target_of(const Game* game, int k, Point at, int gun) noexcept nogil:
    """The first living enemy that robot `k` would hit from there, or -1."""
    cdef int enemy
    cdef Point there
    for enemy in range(~k & 2, (~k & 2) + 2):
        there = game.robots[enemy].at
        if game.robots[enemy].health and in_cone(at, gun & 7, there) and in_sight(at, there):
            return enemy
    return -1


cdef int first_robot(int team) except -1:
    if team not in (0, 1):
        raise ValueError("the team is 0 (blue) or 1 (red)")
    return 2 * team


cdef void write_state(const Game* game, float* state) noexcept nogil:
    cdef int k
    cdef const Robot* robot
    for k in range(4):
        robot = &game.robots[k]
        state[6 * k + 0] = robot.at.x / <float>WIDTH
        state[6 * k + 1] = robot.at.y / <float>HEIGHT
        state[6 * k + 2] = (robot.gun - MOVES * (robot.gun > 4)) / 4.0
        state[6 * k + 3] = robot.health / <float>MAX_HEALTH
        state[6 * k + 4] = robot.ammo / <float>MAX_AMMO
        state[6 * k + 5] = robot.heat / <float>MAX_HEAT
    for k in range(ZONES):
        state[24 + k] = game.codes[k] / <float>NO_MOVE


cdef void read_state(const float* state, Game* game) noexcept nogil:
    """As much of a game as the 30 numbers tell: no penalty runs, and no bonus is spent."""
    cdef int k
    cdef Robot* robot
    for k in range(4):
        robot = &game.robots[k]
        robot.at = Point(lroundf(state[6 * k] * WIDTH), lroundf(state[6 * k + 1] * HEIGHT))
        robot.gun = lroundf(state[6 * k + 2] * 4) & 7
        robot.health = lroundf(state[6 * k + 3] * MAX_HEALTH)
        robot.ammo = lroundf(state[6 * k + 4] * MAX_AMMO)
        robot.heat = lroundf(state[6 * k + 5] * MAX_HEAT)
        robot.no_shoot, robot.no_move, robot.zone = 0, 0, zone_under(robot.at, 0)
    for k in range(ZONES):
        game.codes[k], game.spent[k] = lroundf(state[24 + k] * NO_MOVE), False

# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The 30 state numbers as each robot of a team sees them: the geometry that they imply, worked out.

Nothing else goes in, so a policy on these views is a policy on the state.
"""

import numpy as np

from .field cimport HEIGHT, MOVES, WIDTH, Point, in_sight, moved, zone_centre
from .games cimport AMMO, HEAL, MAX_HEALTH, MAX_HEAT, STATE_SIZE, Game, Robot
from .games cimport can_fire, crashes, first_robot, read_state, target_of
from .routes cimport is_harmful, nearest_enemy, steps_between, zone_with

cdef enum:
    GOALS = 4
    VIEW_SIZE = 3 + 4 * 9 + GOALS + MOVES * (5 + GOALS)

cdef float FAR_MILLIMETRES = 3000, FAR_STEPS = 40, PLENTY_OF_AMMO = 50


def views(const float[:, ::1] states not None, int team=0):
    """(games, 30) to (games, 2 robots, features). A wreck's view shows only the others."""
    if states.shape[1] != STATE_SIZE:
        raise ValueError(f"a state has {STATE_SIZE} numbers")
    result = np.zeros((states.shape[0], 2, VIEW_SIZE), np.float32)
    cdef float[:, :, ::1] out = result
    cdef int first = first_robot(team), k
    cdef Py_ssize_t i
    cdef Game game
    for i in range(states.shape[0]):
        read_state(&states[i, 0], &game)
        for k in range(2):
            write_robots(&game, first + k, &out[i, k, 0])
            if game.robots[first + k].health:
                write_moves(&game, first + k, &out[i, k, 3 + 4 * 9])
    return result


cdef void write_robots(const Game* game, int k, float* out) noexcept:
    """Where robot `k` is; then itself, its teammate and the enemies."""
    cdef Point at = game.robots[k].at
    cdef const Robot* robot
    cdef int other
    out[0], out[1], out[2] = 2.0 * at.x / WIDTH - 1, 2.0 * at.y / HEIGHT - 1, k % 2
    out += 3
    for other in (k, k ^ 1, ~k & 2, (~k & 2) + 1):
        robot = &game.robots[other]
        if robot.health:
            out[0] = 1
            out[1] = (robot.at.x - at.x) / FAR_MILLIMETRES
            out[2] = (robot.at.y - at.y) / FAR_MILLIMETRES
            out[3] = 2.0 * robot.health / MAX_HEALTH
            out[4] = min(robot.ammo / PLENTY_OF_AMMO, 1)
            out[5] = robot.heat / <float>MAX_HEAT
            out[6] = can_fire(robot)
            out[7] = sees(game, other ^ 2, robot.at) + sees(game, other ^ 3, robot.at)
            out[8] = steps_between(at, robot.at) / FAR_STEPS
        out += 9


cdef void write_moves(const Game* game, int k, float* out) noexcept:
    """How far each goal is; then what each move would meet if nobody else moved."""
    cdef Point to, at = game.robots[k].at
    cdef Point[GOALS] goals = [
        game.robots[nearest_enemy(game, k)].at,
        game.robots[k ^ 1].at,
        zone_centre(zone_with(game, HEAL + k // 2)),
        zone_centre(zone_with(game, AMMO + k // 2)),
    ]
    cdef int[GOALS] steps
    cdef int move, goal
    for goal in range(GOALS):
        steps[goal] = steps_between(at, goals[goal])
        out[goal] = steps[goal] / FAR_STEPS
    out += GOALS
    for move in range(MOVES):
        to = moved(at, move)
        out[0] = crashes(game, k, to)
        if out[0]:
            to = at
        out[1] = is_harmful(game, k, to)
        out[2] = can_fire(&game.robots[k]) and target_of(game, k, to, move) >= 0
        out[3], out[4] = sees(game, ~k & 2, to), sees(game, (~k & 2) + 1, to)
        for goal in range(GOALS):
            out[5 + goal] = 0.5 * min(max(steps[goal] - steps_between(to, goals[goal]), -1), 1)
        out += 5 + GOALS


cdef inline bint sees(const Game* game, int k, Point there) noexcept nogil:
    return game.robots[k].health > 0 and in_sight(game.robots[k].at, there)

# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Players that need no training. Each gives one team's action in every game."""

import numpy as np

from libc.stdint cimport int64_t

from .field cimport MOVES, Point, moved, zone_centre
from .games cimport AMMO, HEAL, HEALING, MAX_HEALTH, Game, Games, Robot
from .games cimport can_fire, crashes, draw, first_robot, target_of
from .routes cimport is_harmful, nearest_enemy, steps_between, zone_with

cdef enum:
    LOW_AMMO = 10
    # What the script weighs against a step towards its goal, each outweighing all below it.
    HARM = 4000
    HIT = 2000
    CRASH = 1000


def random(Games games not None, int team):
    """Any of the 256 actions."""
    result = np.empty(games.size, np.int64)
    cdef int64_t[::1] actions = result
    cdef Py_ssize_t i
    for i in range(games.size):
        actions[i] = draw(&games.games[i].player_seed, 256)
    return result


def script(Games games not None, int team):
    """Shoots whenever some move gives it a target; otherwise resupplies, heals or chases."""
    result = np.empty(games.size, np.int64)
    cdef int64_t[::1] actions = result
    cdef Py_ssize_t i
    cdef int k = first_robot(team)
    for i in range(games.size):
        actions[i] = 16 * scripted(&games.games[i], k)
        actions[i] += scripted(&games.games[i], k + 1)
    return result


OPPONENTS = {"random": random, "script": script}


cdef int scripted(Game* game, int k) noexcept:
    cdef Robot* robot = &game.robots[k]
    cdef Point to, goal = goal_of(game, k)
    cdef int move, score, action = 0, best = -2**30
    cdef bint crash, hit
    for move in range(MOVES):
        to = moved(robot.at, move)
        crash = crashes(game, k, to)
        if crash or robot.no_move:
            to = robot.at
        hit = can_fire(robot) and target_of(game, k, to, move) >= 0
        score = HIT * hit - HARM * is_harmful(game, k, to) - CRASH * crash - steps_between(to, goal)
        score = 64 * score + draw(&game.player_seed, 64)  # ties fall at random
        if score > best:
            best, action = score, 2 * move + hit
    return action


cdef Point goal_of(const Game* game, int k) noexcept:
    cdef const Robot* robot = &game.robots[k]
    cdef int ammo = zone_with(game, AMMO + k // 2), healing = zone_with(game, HEAL + k // 2)
    if robot.ammo <= LOW_AMMO and not game.spent[ammo]:
        return zone_centre(ammo)
    cdef Point enemy = game.robots[nearest_enemy(game, k)].at
    if robot.health <= MAX_HEALTH - HEALING and not game.spent[healing]:
        if steps_between(robot.at, zone_centre(healing)) < steps_between(robot.at, enemy):
            return zone_centre(healing)
    return enemy

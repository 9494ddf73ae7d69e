"""The arena's rules once more, slowly and plainly, to check the kernels against."""

import math
from fractions import Fraction

from core_sim.arena.field import BLOCKS, ZONE_CENTRES

POLYGONS = [[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in BLOCKS]
POLYGONS.append([(4216, 2240), (4040, 2416), (3864, 2240), (4040, 2064)])
BOXES = [*BLOCKS, (3864, 4216, 2064, 2416)]


def box(x, y, width=450, height=450):
    return x - width / 2, x + width / 2, y - height / 2, y + height / 2


def overlap(a, b):
    return a[0] <= b[1] and b[0] <= a[1] and a[2] <= b[3] and b[2] <= a[3]


def is_clear(x, y, others):
    body = box(x, y)
    inside = body[0] > 0 and body[1] < 8080 and body[2] > 0 and body[3] < 4480
    boxes = BOXES + [box(other["x"], other["y"]) for other in others]
    return inside and not any(overlap(body, obstacle) for obstacle in boxes)


def passes_through(polygon, a, b):
    """Clip the segment by each side of an anticlockwise polygon, and see if any is left."""
    low, high = 0, 1
    for p, q in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        start, end = ((q[0] - p[0]) * (y - p[1]) - (q[1] - p[1]) * (x - p[0]) for x, y in (a, b))
        if start <= 0 and end <= 0:
            return False
        if start <= 0:
            low = max(low, Fraction(start, start - end))
        elif end <= 0:
            high = min(high, Fraction(start, start - end))
    return low < high


def can_hit(robot, enemy):
    a, b = (robot["x"], robot["y"]), (enemy["x"], enemy["y"])
    bearing = math.degrees(math.atan2(b[1] - a[1], b[0] - a[0]))
    aimed = abs((bearing - 45 * robot["gun"] + 180) % 360 - 180) < 45 + 1e-9
    return enemy["health"] > 0 and aimed and not any(passes_through(p, a, b) for p in POLYGONS)


def drive(robots, k, move, codes, spent):
    robot = robots[k]
    robot["gun"] = move
    if robot["no_move"]:
        robot["no_move"] -= 1
        return -0.1
    x = robot["x"] + 100 * round(math.cos(math.radians(45 * move)))
    y = robot["y"] + 100 * round(math.sin(math.radians(45 * move)))
    if not is_clear(x, y, robots[:k] + robots[k + 1 :]):
        return -100
    under = [z for z, at in enumerate(ZONE_CENTRES) if overlap(box(x, y), box(*at, 540, 480))]
    before, zone = robot["zone"], under[0] if under else -1
    robot.update(x=x, y=y, zone=zone)
    if not under or zone == before or spent[zone]:
        return -0.1
    if codes[zone] >= 4:
        robot["no_shoot" if codes[zone] == 4 else "no_move"] = 100
        return -100
    spent[zone], team = 1, codes[zone] % 2
    name, more, most = ("health", 200, 2000) if codes[zone] < 2 else ("ammo", 100, 500)
    for member in robots[2 * team : 2 * team + 2]:
        if member["health"]:
            member[name] = min(member[name] + more, most)
    return 10 if team == k // 2 else -100


def step(game, blue, red):
    """The robots, the spent zones and the teams' rewards after a step of one game's record."""
    names = game["robots"].dtype.names
    robots = [dict(zip(names, robot, strict=True)) for robot in game["robots"].tolist()]
    actions, spent, rewards = [*divmod(blue, 16), *divmod(red, 16)], game["spent"].tolist(), [0, 0]
    order = [2, 3, 0, 1] if game["steps"] % 2 else [0, 1, 2, 3]
    living = [k for k in order if robots[k]["health"]]
    robots = [robot | {"target": -1} for robot in robots]
    for k in living:
        rewards[k // 2] += drive(robots, k, actions[k] // 2, game["codes"].tolist(), spent)
    for k in living:
        robot, fire, targets = robots[k], actions[k] % 2, []
        if fire and robot["ammo"] and robot["heat"] < 240 and not robot["no_shoot"]:
            robot.update(ammo=robot["ammo"] - 1, heat=min(robot["heat"] + 20, 240))
            targets = [e for e in range(4) if e // 2 != k // 2 and can_hit(robot, robots[e])]
        else:
            robot["heat"] = max(robot["heat"] - 12, 0)
        robot["no_shoot"] = max(robot["no_shoot"] - 1, 0)
        robot["target"] = min(targets, default=-1)
        rewards[k // 2] += 10 if targets else -10 if fire else -0.1
    for robot in [robots[shooter["target"]] for shooter in robots if shooter["target"] >= 0]:
        robot["health"] = max(robot["health"] - 100, 0)
    alive = [any(robot["health"] for robot in team) for team in (robots[:2], robots[2:])]
    if sum(alive) == 1:
        rewards[alive.index(True)] += 1000
    if (game["steps"] + 1) % 300 == 0:
        robots, spent = [robot | {"zone": -1} for robot in robots], [0] * 6
    return [tuple(robot.values()) for robot in robots], spent, rewards

from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from core_sim.arena.env import ArenaEnv
from core_sim.arena.games import Games, Outcome
from core_sim.arena.opponents import random, script
from core_sim.arena.views import views
from tests.arena import plain

EAST, NORTH, WEST, SOUTH = 0, 2, 4, 6
BLUE_HEAL, RED_HEAL, BLUE_AMMO, RED_AMMO, NO_SHOOT, NO_MOVE = range(6)
OPEN = (3000, 1600)  # with room all around


class Scene:
    """One game in which only the robots that a test places are alive."""

    def __init__(self, settings, **placed):
        self.games = Games([0], settings)
        self.game = self.games.state[0]
        self.robots = self.game["robots"]
        for k, name in enumerate(["blue", "mate", "red", "other"]):
            if name in placed:
                self.robots[k]["x"], self.robots[k]["y"] = placed[name]
            else:
                self.robots[k]["health"] = 0
        self.blue, self.mate, self.red, self.other = self.robots

    def step(self, move, fire=False, red=(WEST, False)):
        """Blue's reward. The robots that are not told what to do stay where they are."""
        for robot in (self.mate, self.red, self.other):
            robot["no_move"] = 1
        actions = [np.array([16 * (2 * m + f)]) for m, f in ((move, fire), red)]
        return pytest.approx(self.games.step(*actions)[0, 0])


def beside_zone(settings, code):
    """Blue is a step east of zone 1, which has this code, and sees red to its east."""
    scene = Scene(settings, blue=(2450, 1650), mate=(500, 500), red=(5000, 1650), other=(7580, 500))
    scene.game["codes"][1] = code
    return scene


MATE = -0.2  # what a teammate earns by moving and holding fire


@pytest.mark.parametrize("opponent", ["random", "script"])
def test_gymnasium_accepts_it(opponent):
    check_env(ArenaEnv(opponent=opponent), skip_render_check=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_agrees_with_the_plain_rules(settings, seed):
    rng, games, seen = np.random.default_rng(seed), Games(range(seed, seed + 40), settings), set()
    for game in games.state:  # anywhere, in any condition, so that rare things happen
        game["steps"] = rng.integers(270, 300)
        for k, robot in enumerate(game["robots"]):
            while not plain.is_clear(*(at := rng.integers((8080, 4480))), game["robots"][:k]):
                pass
            robot["x"], robot["y"] = at
            robot["health"], robot["ammo"], robot["heat"] = rng.integers(1, 21, 3) * (100, 1, 12)
    for _ in range(50):
        before = games.state.copy()
        blue, red = (
            np.where(rng.random(40) < 0.5, script(games, team), random(games, team))
            for team in (0, 1)
        )
        rewards = games.step(blue, red)
        for i in np.flatnonzero(before["outcome"] == Outcome.PLAYING):
            robots, spent, earned = plain.step(before[i], int(blue[i]), int(red[i]))
            assert games.state[i]["robots"].tolist() == robots
            assert (games.state[i]["spent"].tolist(), rewards[i].tolist()) == (
                spent,
                pytest.approx(earned),
            )
        seen |= set(games.state["outcome"])
    assert {Outcome.BLUE_WINS, Outcome.RED_WINS} <= seen


def test_the_state_at_the_start(settings):
    state = Games([0], settings).observe()[0]
    places = state[:24].reshape(4, 6)[:, :2] * (8080, 4480)
    assert np.allclose(places, [(500, 3980), (500, 500), (7580, 500), (7580, 3980)], atol=0.01)
    assert np.allclose(state[2:6], [0, 1, 50 / 500, 0])
    assert np.allclose(np.sort(state[24:]), np.arange(6) / 5)


def test_a_robot_moves_a_stride_on_each_axis_and_its_gun_follows(settings):
    scene = Scene(settings, blue=OPEN, red=(7580, 500))
    assert scene.step(5) == -0.2
    assert (scene.blue["x"], scene.blue["y"]) == (2900, 1500)
    assert scene.games.observe()[0, 2] == -135 / 180


@pytest.mark.parametrize(
    ("blue", "move"),
    [((300, 2000), WEST), ((2000, 500), WEST), ((3600, 1860), EAST), ((4500, 1650), EAST)],
    ids=["border", "block", "the diamond's bounding box", "robot"],
)
def test_a_crash_undoes_the_move(settings, blue, move):
    scene = Scene(settings, blue=blue, red=(5000, 1650))
    assert scene.step(move) == -100.1
    assert (scene.blue["x"], scene.blue["y"], scene.blue["gun"]) == (*blue, move)


@pytest.mark.parametrize("gun", range(8))
def test_the_cone_is_45_degrees_to_each_side_of_any_gun(settings, gun):
    for offset in (-180, -90, -47, -43, 0, 43, 47, 90):
        bearing = np.radians(45 * gun + offset)
        there = np.add((3000, 2800), 480 * np.array([np.cos(bearing), np.sin(bearing)]))
        scene = Scene(settings, blue=(3000, 2800), red=there)
        scene.blue["no_move"] = 1
        hit = abs(offset) < 45
        assert scene.step(gun, fire=True) == (9.9 if hit else -10.1)
        assert (scene.red["health"], scene.blue["ammo"]) == (2000 - 100 * hit, 49)


@pytest.mark.parametrize(
    ("blue", "red", "hit"),
    [
        ((300, 1650), (7700, 1650), True),
        ((500, 500), (3000, 500), False),
        ((3000, 2240), (5000, 2240), False),
        ((3240, 1540), (4440, 2540), False),
        ((3240, 1700), (4440, 2800), True),  # through the diamond's bounding box only
    ],
)
def test_obstacles_block_shots_and_distance_does_not(settings, blue, red, hit):
    scene = Scene(settings, blue=blue, red=red)
    scene.blue["no_move"] = 1
    scene.step(EAST, fire=True)
    assert (scene.red["health"] < 2000) == hit


def test_heat_blocks_the_thirteenth_shot_and_an_empty_gun_every_shot(settings):
    scene = Scene(settings, blue=OPEN, red=(7000, 1600))
    assert [scene.step(EAST, fire=True) for _ in range(13)] == [9.9] * 12 + [-10.1]
    assert (scene.blue["heat"], scene.blue["ammo"]) == (228, 38)
    scene.blue["ammo"] = 0
    assert scene.step(EAST, fire=True) == -10.1
    assert (scene.blue["heat"], scene.red["health"]) == (216, 800)


@pytest.mark.parametrize(
    ("code", "reward", "name", "after"),
    [
        (BLUE_HEAL, 10, "health", [1200, 2000, 1000, 1900]),
        (RED_HEAL, -100, "health", [1000, 1900, 1200, 2000]),
        (BLUE_AMMO, 10, "ammo", [150, 500, 50, 450]),
        (RED_AMMO, -100, "ammo", [50, 450, 150, 500]),
    ],
)
def test_a_bonus_goes_to_its_whole_team_once_whoever_enters(settings, code, reward, name, after):
    scene = beside_zone(settings, code)
    scene.robots["health"], scene.robots["ammo"] = [1000, 1900] * 2, [50, 450] * 2
    assert scene.step(WEST) == reward - 0.1 + MATE
    assert [scene.step(EAST), scene.step(WEST)] == [-0.2 + MATE] * 2
    assert scene.robots[name].tolist() == after


def test_healing_does_not_raise_the_dead(settings):
    scene = beside_zone(settings, BLUE_HEAL)
    scene.mate["health"] = 0
    assert scene.step(WEST) == 9.9
    assert scene.mate["health"] == 0


@pytest.mark.parametrize("steps", [0, 250], ids=["within a period", "across a reshuffle"])
def test_penalties_last_ten_seconds(settings, steps):
    stuck, jammed = beside_zone(settings, NO_MOVE), beside_zone(settings, NO_SHOOT)
    stuck.game["steps"] = jammed.game["steps"] = steps
    assert [stuck.step(WEST), jammed.step(WEST, fire=True)] == [-100.1 + MATE, -110 + MATE]
    for k in range(99):
        stuck.step(EAST)
        jammed.step(WEST if k % 2 and k > 1 else EAST, fire=True)
    stuck.step(EAST)
    assert (stuck.blue["x"], jammed.blue["ammo"]) == (2350, 50)
    stuck.step(EAST), jammed.step(EAST, fire=True)
    assert (stuck.blue["x"], jammed.blue["ammo"]) == (2450, 49)


def test_zones_are_dealt_in_pairs_every_30_seconds(settings):
    games, idle = Games(range(2000), settings), np.zeros(2000, int)
    first = games.state["codes"].copy()
    assert (first[:, :3] // 2 == first[:, 3:] // 2).all()
    layouts = Counter(map(tuple, first))
    assert len(layouts) == 48 and max(layouts.values()) < 70
    games.state["steps"] = 298
    games.step(idle, idle)
    assert (games.state["codes"] == first).all()
    games.step(idle, idle)
    assert (games.state["codes"] != first).any(1).mean() > 0.95


@pytest.mark.parametrize(
    ("fires", "outcome", "reward"),
    [
        ((True, False), Outcome.BLUE_WINS, 1009.9),
        ((False, True), Outcome.RED_WINS, -0.2),
        ((True, True), Outcome.BOTH_LOSE, 9.9),
    ],
)
def test_elimination_ends_the_game(settings, fires, outcome, reward):
    scene = Scene(settings, blue=OPEN, red=(5000, 1600))
    scene.blue["health"] = scene.red["health"] = 100
    assert scene.step(EAST, fires[0], red=(WEST, fires[1])) == reward
    assert (scene.step(EAST), scene.game["outcome"], scene.game["steps"]) == (0, outcome, 1)
    scene.games.restart_finished()
    assert (scene.game["outcome"], scene.mate["health"]) == (Outcome.PLAYING, 2000)


def test_time_truncates(settings):
    env = ArenaEnv(settings.replace(ARENA_MAX_STEPS=2))
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]


@pytest.mark.parametrize("actions", [[256], [-1], [0, 0]])
def test_impossible_actions_are_refused(settings, actions):
    with pytest.raises(ValueError, match="actions"):
        Games([0], settings).step(np.array(actions), np.array([0]))


def played(games, blue, red):
    while (games.state["outcome"] == Outcome.PLAYING).any():
        games.step(blue(games, 0), red(games, 1))
    return games.state


def test_the_script_beats_random_with_either_colour_and_a_game_depends_on_its_seed_alone(settings):
    batch = played(Games(range(30), settings), script, random)
    assert (batch["outcome"] == Outcome.BLUE_WINS).all()
    assert (played(Games([7], settings), script, random)["robots"] == batch[7]["robots"]).all()
    assert (played(Games(range(30), settings), random, script)["outcome"] == Outcome.RED_WINS).all()


def test_the_script_fetches_ammunition(settings):
    games = Games(range(30), settings)
    games.state["robots"]["ammo"] = 0
    assert (played(games, script, random)["outcome"] == Outcome.BLUE_WINS).mean() > 0.9


def test_views_foretell_crashes_and_hits(settings):
    games, foretold = Games(range(8), settings), Counter()
    for _ in range(17):
        games.step(script(games, 0), script(games, 1))
    games.state["robots"]["y"][:4, 0] = 4200  # by the border
    for game, view in zip(games.state, views(games.observe())[:, 0], strict=True):
        for move, (crash, _, hit) in enumerate(view[-72:].reshape(8, 9)[:, :3]):
            scene = Scene(settings)
            scene.games.state[0] = game
            scene.step(move, fire=True)
            assert crash == (scene.blue[["x", "y"]] == game["robots"][0][["x", "y"]])
            assert hit == (scene.robots["health"].sum() < game["robots"]["health"].sum())
            foretold.update(crash=int(crash), hit=int(hit))
    assert 0 < foretold["crash"] < 64 and 0 < foretold["hit"] < 64

import numpy as np
import pytest

from core_sim.environment import Action, Environment
from core_sim.maps import Map
from core_sim.maps.families import FAMILIES
from core_sim.reward import Decision, Tally, reward_terms
from core_sim.settings import RewardSettings
from tests.helpers import corridor, easy_map, sensible
from tests.kernels import plain


@pytest.fixture
def unweighted(settings):
    return settings.replace(**dict.fromkeys(RewardSettings.model_fields, 1))


def test_each_term_matches_a_worked_example(settings):
    decision = Decision(Tally(10, 8, 1000, 50), turn=90, gain=300, rendezvous=0.4, share_flown=0.5)
    terms = reward_terms(decision, Tally(16, 11, 2500, 350), True, settings)
    assert terms == pytest.approx(
        {
            "distance": -3 / 60,
            "time": -6 / 60,
            "turn": -0.05 * 0.5 * 0.5,
            "own_gain": 0.3 * 0.5 * 0.5,
            "team_gain": 0.5,
            "overlap": -0.01,
            "rendezvous": 0.02,
            "success": 1,
        }
    )


@pytest.mark.parametrize("replan", ["arrival", "target_seen"])
def test_a_flight_is_paid_for_what_it_did(unweighted, replan):
    site = Map.of("walled", np.pad(corridor().free, 1), (3, 8))
    env = Environment(site, unweighted.replace(REPLAN=replan, STANDOFF=0, FOV=300), 1)
    views, known, cells = env.graph.viewpoints, env.world.team.free_cells, env.world.team.array
    turn = abs((20 - env.knowledge.heading + 180) % 360 - 180)
    stop = np.rint(views.nodes[0] / 0.4 + site.start)
    gain = len(plain.unknown_in_view(cells, stop, 20, 300, 25))
    planned = max(views.lengths[0], turn / 35)

    ((_, seconds, terms),) = env.step(Action(0, 20))
    share = seconds / planned
    assert share == pytest.approx(1) if replan == "arrival" else share < 1
    expected = {
        "distance": min(seconds, views.lengths[0]),
        "time": seconds,
        "turn": share * turn / 180,
        "own_gain": share * gain,
        "team_gain": env.world.team.free_cells - known,
    }
    assert terms == pytest.approx(dict.fromkeys(terms, 0) | expected)


def test_every_drone_is_paid_for_the_whole_episode_once(unweighted):
    env = Environment(
        easy_map("maze"), unweighted.replace(COMM_RANGE=8, SUCCESS_SCOPE="every_drone")
    )
    known, overlap, outcomes = env.world.team.free_cells, env.world.overlap_cells, []
    while not env.done:
        outcomes += env.step(sensible(env))
    assert len(outcomes) == env.decisions
    assert any(outcome.terms["rendezvous"] > 0 for outcome in outcomes)
    for drone in range(env.drones):
        total = {
            n: sum(o.terms[n] for o in outcomes if o.drone == drone) for n in outcomes[0].terms
        }
        assert total["distance"] == pytest.approx(env.world.flown(drone))
        assert total["time"] == pytest.approx(env.world.time)
        assert total["team_gain"] == env.world.team.free_cells - known
        assert total["overlap"] == env.world.overlap_cells - overlap
        assert total["success"] == 1


def glancing(degrees):
    def policy(env):
        choice, heading, _ = sensible(env)
        return Action(choice, heading + degrees)

    return policy


def circling(env):
    return Action(int(env.graph.viewpoints.times.argmin()), env.knowledge.heading + 170)


def chasing_teammates(env):
    graph = env.graph
    choice = int((graph.rendezvous[graph.candidates] - 1e-3 * graph.viewpoints.times).argmax())
    return Action(choice, graph.viewpoints.headings[choice] + 180)


def farthest(env):
    choice = int(env.graph.viewpoints.times.argmax())
    return Action(choice, env.graph.viewpoints.headings[choice])


@pytest.mark.parametrize(
    "dawdler", [glancing(70), glancing(180), circling, chasing_teammates, farthest]
)
def test_dawdling_and_circling_never_pay(settings, dawdler):
    def earnings(policy):
        total = 0
        for family in FAMILIES:
            env = Environment(easy_map(family), settings.replace(COMM_RANGE=15, BASE_TIME=0))
            while not env.done:
                for outcome in env.step(policy(env)):
                    total += outcome.reward
                    if not outcome.terms["own_gain"] + outcome.terms["team_gain"]:
                        assert outcome.reward - outcome.terms["success"] < 0.04
        return total

    assert earnings(dawdler) < earnings(sensible)

"""Compare a policy of your own with a baseline: python -m examples.own_policy"""

from core_sim.environment import Action
from core_sim.maps.sources import find_maps
from core_sim.observation import Observation
from core_sim.settings import load_settings
from learner.evaluation import evaluate
from learner.players import named_player, own_player
from learner.report import table


def biggest_frontier(observation: Observation) -> Action:
    views = observation.graph.viewpoints
    choice = int((views.sizes / views.times).argmax())
    return Action(choice, views.headings[choice])


if __name__ == "__main__":
    settings = load_settings(GENERATED_MAPS=(1, 4, 1))
    players = [named_player("nearest", settings), own_player(biggest_frontier)]
    print(table(evaluate(players, find_maps(["rooms/val"], settings), settings)))

"""The reward for a decision, term by term."""

from typing import NamedTuple

from core_sim.settings import Settings


class Tally(NamedTuple):
    """Running totals of an episode, as one drone's reward counts them."""

    seconds: float
    metres: float  # flown by this drone
    team_cells: float  # free cells known to the team
    overlap_cells: float  # free cells that two or more drones have sensed


class Decision(NamedTuple):
    """What a decision promised, and the totals when it was made."""

    before: Tally
    turn: float  # degrees
    gain: float  # unknown cells in view at the goal, with the chosen heading
    rendezvous: float
    share_flown: float = 1.0  # of the flight's time; less if it was cut short
    fruitful: bool = True  # whether the drone's own camera revealed anything on the way


def reward_terms(
    decision: Decision, after: Tally, success: bool, settings: Settings
) -> dict[str, float]:
    """The weighted terms, for the time from a decision to the drone's next or the episode's end."""
    before, share = decision.before, decision.share_flown
    return {
        "distance": settings.REWARD_DISTANCE * (after.metres - before.metres),
        "time": settings.REWARD_TIME * (after.seconds - before.seconds),
        "turn": settings.REWARD_TURN * share * decision.turn / 180,
        "own_gain": settings.REWARD_OWN_GAIN * share * decision.gain,
        "team_gain": settings.REWARD_TEAM_GAIN * (after.team_cells - before.team_cells),
        "overlap": settings.REWARD_OVERLAP * (after.overlap_cells - before.overlap_cells),
        # Only with news, or shuttling between two valued nodes could earn it for ever.
        "rendezvous": settings.REWARD_RENDEZVOUS * decision.fruitful * decision.rendezvous,
        "success": settings.REWARD_SUCCESS * success,
    }

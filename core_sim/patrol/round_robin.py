"""The baseline: the drones take the points in turn, and go home to charge at a threshold."""

from collections.abc import Sequence

from core_sim.patrol.fleet import ACT
from core_sim.patrol.rules import Patrol
from core_sim.patrol.site import CHARGER


def round_robin(patrols: Sequence[Patrol]) -> list[list[int]]:
    """Each drone watches a point once, then flies to the free one that has waited longest."""
    return [_orders(patrol) for patrol in patrols]


def _orders(patrol: Patrol) -> list[int]:
    settings, times, drones = patrol.settings, patrol.flight_times, patrol.drones
    arrived = [order != ACT for order in patrol.orders or [ACT] * len(drones)]
    taken = {drone.place for drone in drones if drone.airborne}
    orders = []
    for drone, fresh in zip(drones, arrived, strict=True):
        here = drone.place
        goal = min(
            range(1, len(times)), key=lambda p: (p in taken, patrol.watched_at[p], times[here][p])
        )
        if fresh and here != CHARGER:
            goal = here
        seconds = settings.PATROL_ACT_TIME + times[goal][CHARGER] + settings.PATROL_LANDING_TIME
        seconds += times[here][goal] * (goal != here)
        seconds += settings.PATROL_TAKEOFF_TIME * (not drone.airborne)
        low = drone.battery - settings.PATROL_DRAIN * seconds < settings.PATROL_RECHARGE_BELOW
        if low or (here == CHARGER and drone.battery < settings.PATROL_RECHARGE_TO):
            goal = CHARGER
        taken.add(goal)
        orders.append(ACT if goal == here else 1 + goal)
    return orders

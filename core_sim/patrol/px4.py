"""A fleet of PX4 vehicles, flown through MAVSDK.

A job is a generator that yields while it waits, so one thread drives all vehicles at once, and
Ctrl-C or any error finds it in one place.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from core_sim.arrays import Floats
from core_sim.errors import InputError
from core_sim.patrol.fleet import ACT, RESERVE, Drone
from core_sim.patrol.settings import PatrolSettings
from core_sim.patrol.site import CHARGER, METRES_PER_DEGREE, Site

try:
    import mavsdk
    from mavsdk.plugins.action import Action, ActionError, OrbitYawBehavior
    from mavsdk.plugins.telemetry import Telemetry
except ModuleNotFoundError:
    raise InputError('flying on PX4 needs MAVSDK: pip install "mavsdk>=4.1"') from None

POLL_SECONDS = 0.02
ARRIVAL_METRES = 1.0
LEAST_CLEARANCE = 0.5  # metres
Job = Iterator[None]


class FlightError(OSError):
    """A vehicle refused a command, ran late or fell silent."""


class Vehicle:
    """Positions are a `Site`'s: metres east and south of `origin`, a latitude and a longitude."""

    origin: tuple[float, float]
    pad: tuple[float, float]  # its own charger, where it stood at the start
    altitude: float  # at which it cruises, above sea level
    routes: list[Floats]  # from its pad to each place
    arrival_metres = ARRIVAL_METRES

    def __init__(self, link: str, settings: PatrolSettings, stack: ExitStack) -> None:
        self.link, self.settings, self.drone = link, settings, Drone()
        role = mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.GROUND_STATION)
        self.sdk = stack.enter_context(mavsdk.Mavsdk(role))
        if (result := self.sdk.add_any_connection(link)) != mavsdk.ConnectionResult.SUCCESS:
            raise InputError(f"setting PATROL_LINKS: cannot open {link} ({result.name})")

    def connect(self) -> Job:
        yield from self.until(lambda: self.sdk.first_autopilot(0), "find a vehicle")
        self.system = self.sdk.first_autopilot(0)
        self.action, self.telemetry = Action(self.system), Telemetry(self.system)
        yield from self.until(self._is_ready, "get a position, a home and a battery level")
        if self.telemetry.armed():
            raise FlightError(f"{self.link}: already armed; land and disarm it first")

    def fly(self, corners: Sequence[Sequence[float]]) -> Job:
        if not self.drone.airborne:
            self.action.arm()
            self.action.takeoff()
            self.drone.airborne = True
            yield from self.until(self.telemetry.in_air, "take off")
            yield from self._go_to(self.position())  # up to its own layer, before it meets others
        for corner in corners:
            yield from self._go_to(corner)

    def watch(self, point: Sequence[float], radius: float) -> Job:
        circle = radius, self.settings.PATROL_ORBIT_SPEED
        facing = OrbitYawBehavior.HOLD_FRONT_TO_CIRCLE_CENTER
        self.action.do_orbit(*circle, facing, *self._degrees(point), self.altitude)
        yield from _pause(self.settings.PATROL_ACT_TIME)

    def charge(self) -> Job:
        yield from self.land()
        yield from _pause(self.settings.PATROL_ACT_TIME)

    def land(self) -> Job:
        if self.drone.airborne:
            self.action.land()
            yield from self.until(lambda: not self.telemetry.armed(), "land")  # PX4 then disarms
            self.drone.airborne = False

    def read_battery(self) -> None:
        if not self.system.is_connected():
            raise FlightError(f"{self.link}: the link is lost")
        battery = self.telemetry.battery().remaining_percent
        if not 0 <= battery <= 100:
            raise FlightError(f"{self.link}: the battery level is unknown")
        self.drone.battery = battery

    def position(self) -> tuple[float, float]:
        at, (latitude, longitude) = self.telemetry.position(), self.origin
        east = ((at.longitude_deg - longitude + 180) % 360 - 180) * math.cos(math.radians(latitude))
        return east * METRES_PER_DEGREE, (latitude - at.latitude_deg) * METRES_PER_DEGREE

    def until(self, condition: Callable[[], object], aim: str, extra: float = 0) -> Job:
        deadline = time.monotonic() + (seconds := self.settings.PATROL_TIMEOUT + extra)
        while not condition():
            if time.monotonic() > deadline:
                raise FlightError(f"{self.link}: did not {aim} in {seconds:.0f} s")
            yield

    def _is_ready(self) -> bool:
        health, battery = self.telemetry.health(), self.telemetry.battery().remaining_percent
        placed = math.isfinite(self.telemetry.position().latitude_deg)
        return (
            placed and health.is_global_position_ok and health.is_home_position_ok and battery >= 0
        )

    def _go_to(self, point: Sequence[float]) -> Job:
        def gap() -> float:
            here = *self.position(), self.telemetry.position().absolute_altitude_m
            return math.dist(here, (*point, self.altitude))

        self.action.goto_location(*self._degrees(point), self.altitude, math.nan)
        flight = gap() / self.settings.PATROL_SPEED
        yield from self.until(lambda: gap() < self.arrival_metres, "reach its waypoint", flight)

    def _degrees(self, point: Sequence[float]) -> tuple[float, float]:
        latitude, longitude = self.origin
        east = point[0] / METRES_PER_DEGREE / math.cos(math.radians(latitude))
        return latitude - point[1] / METRES_PER_DEGREE, (longitude + east + 180) % 360 - 180


class PX4Fleet:
    def __init__(self, vehicles: list[Vehicle], site: Site, settings: PatrolSettings) -> None:
        self.vehicles, self.site = vehicles, site
        self.radii = site.orbit_radii or [settings.PATROL_ORBIT_RADIUS] * len(site.places)
        self.drones = [vehicle.drone for vehicle in vehicles]
        first = vehicles[0].telemetry.position()
        for k, vehicle in enumerate(vehicles):
            height = settings.PATROL_ALTITUDE + k * settings.PATROL_ALTITUDE_GAP
            vehicle.origin = first.latitude_deg, first.longitude_deg
            vehicle.altitude, vehicle.pad = first.absolute_altitude_m + height, vehicle.position()
            if (routes := site.routes_from(vehicle.pad)) is None:
                raise FlightError(
                    f"{vehicle.link}: from where it stands, no route keeps PATROL_CLEARANCE"
                )
            vehicle.routes = routes
            if site.airspace:  # it turns this early, and so cuts the corner
                vehicle.arrival_metres = min(ARRIVAL_METRES, settings.PATROL_CLEARANCE / 3)
            vehicle.read_battery()
            if vehicle.drone.battery <= RESERVE:
                raise FlightError(f"{vehicle.link}: the battery is at {vehicle.drone.battery:.0f}%")

    def perform(self, orders: Sequence[int]) -> float:
        began = time.monotonic()
        self._run([self._job(v, order) for v, order in zip(self.vehicles, orders, strict=True)])
        return time.monotonic() - began

    def go_home(self) -> None:
        self.perform([1 + CHARGER if drone.airborne else ACT for drone in self.drones])
        self._run([vehicle.land() for vehicle in self.vehicles])

    def _job(self, vehicle: Vehicle, order: int) -> Job:
        drone = vehicle.drone
        if drone.exhausted:
            return
        if order == ACT and drone.place == CHARGER:
            yield from vehicle.charge()
        elif order == ACT:
            yield from vehicle.watch(self.site.places[drone.place], self.radii[drone.place])
        else:
            corners = self._route(vehicle, order - 1).tolist()
            # After an orbit it is off the route, so on a map it first returns to the centre.
            off_route = self.site.airspace and drone.place != CHARGER
            yield from vehicle.fly(corners if off_route else corners[1:])
            drone.place = order - 1

    def _route(self, vehicle: Vehicle, goal: int) -> Floats:
        if (place := vehicle.drone.place) == goal == CHARGER:
            return np.array([vehicle.pad] * 2)
        if CHARGER in (place, goal):
            return vehicle.routes[goal] if place == CHARGER else vehicle.routes[place][::-1]
        return self.site.routes[place][goal]

    def _run(self, jobs: list[Job]) -> None:
        """A vehicle that reaches its reserve, busy or waiting, lands where it is."""
        while True:
            for k, vehicle in enumerate(self.vehicles):
                vehicle.read_battery()
                if vehicle.drone.battery <= RESERVE and not vehicle.drone.exhausted:
                    vehicle.drone.exhausted, jobs[k] = True, vehicle.land()
            if _poll(self.vehicles, jobs):
                return


@contextmanager
def px4_fleet(site: Site, settings: PatrolSettings) -> Iterator[PX4Fleet]:
    """Vehicles go home when the block ends well. On any error, they land where they are."""
    links = settings.PATROL_LINKS[: settings.PATROL_DRONES]
    if len(set(links)) < settings.PATROL_DRONES:
        raise InputError(f"setting PATROL_LINKS: give {settings.PATROL_DRONES}, one for each drone")
    if site.airspace and settings.PATROL_CLEARANCE < LEAST_CLEARANCE:
        raise InputError(f"setting PATROL_CLEARANCE: a flight needs {LEAST_CLEARANCE} or more")
    mavsdk.log_subscribe(lambda *_: True)  # or it prints its own chatter
    with ExitStack() as stack:
        vehicles = [Vehicle(link, settings, stack) for link in links]
        jobs = [vehicle.connect() for vehicle in vehicles]
        while not _poll(vehicles, jobs):
            pass
        fleet = PX4Fleet(vehicles, site, settings)
        try:
            yield fleet
            fleet.go_home()
        except BaseException as error:
            _land_all(vehicles, error)
            raise


def _land_all(vehicles: list[Vehicle], cause: BaseException) -> None:
    answered: set[Vehicle] = set()  # MAVSDK also calls back when it gives up
    for vehicle in vehicles:  # without waiting, so that a dead link holds up no other vehicle
        vehicle.action.land_async(lambda *_, vehicle=vehicle: answered.add(vehicle))
    for _ in _pause(vehicles[0].settings.PATROL_TIMEOUT):
        if all(
            v in answered and not (v.telemetry.armed() and v.system.is_connected())
            for v in vehicles
        ):
            break
        time.sleep(POLL_SECONDS)
    if links := ", ".join(vehicle.link for vehicle in vehicles if vehicle.telemetry.armed()):
        raise FlightError(f"{str(cause) or 'stopped'}; take over, not seen to land: {links}")


def _poll(vehicles: list[Vehicle], jobs: list[Job]) -> bool:
    """Give each job a turn. Returns whether all are done."""
    done = True
    for vehicle, job in zip(vehicles, jobs, strict=True):
        try:
            done &= next(job, True) is True
        except ActionError as error:
            raise FlightError(f"{vehicle.link}: {error.origin}: {error.result.name}") from None
    time.sleep(POLL_SECONDS)
    return done


def _pause(seconds: float) -> Job:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield

"""The real MAVSDK client, against vehicles of our own on loopback."""

import json
import signal
import subprocess
import threading
import time
from itertools import groupby

import numpy as np
import pytest

from core_sim.errors import InputError
from core_sim.patrol.fleet import ACT
from core_sim.patrol.px4 import FlightError, px4_fleet
from core_sim.patrol.rules import Patrol
from core_sim.patrol.site import map_site
from tests.helpers import ENVIRONMENT, command, easy_map, run, sets, wait_for
from tests.patrol.vehicle import Vehicle, free_port

PC, A, B = 1, 2, 3  # orders


@pytest.fixture
def vehicles():
    pair = [Vehicle(0), Vehicle(1)]
    for vehicle in pair:
        vehicle.start()
    yield pair
    for vehicle in pair:
        vehicle.running = False
        vehicle.join()


@pytest.fixture
def changes(vehicles):
    return {"PATROL_LINKS": ",".join(v.link for v in vehicles), "PATROL_ACT_TIME": 0.1}


@pytest.fixture
def flight(settings, changes):
    return settings.replace(**changes)


def landed(vehicle):
    return vehicle.commands[-1] == "land" and not vehicle.armed and vehicle.at[2] == 0


def test_they_arm_take_off_fly_orbit_charge_and_come_home(vehicles, site, flight):
    with px4_fleet(site, flight) as fleet:
        patrol = Patrol(site, flight, 0, fleet)
        assert patrol.step([A, B]) == 40
        assert np.allclose(vehicles[0].at, [*site.places[1], 10], atol=1)
        assert np.allclose(vehicles[1].at, [*site.places[2], 13], atol=1)
        vehicles[0].battery = 70
        patrol.step([ACT, PC])
        assert np.allclose(vehicles[0].goal, [*site.places[1], 10], atol=0.05)
        patrol.step([B, ACT])
        assert (patrol.state, landed(vehicles[1])) == ("B7-PC10", True)
        patrol.step([ACT, A])
    first, second = ([name for name, _ in groupby(v.commands)] for v in vehicles)
    assert first == ["arm", "takeoff", "go to", "orbit", "go to", "orbit", "go to", "land"]
    assert second == ["arm", "takeoff", "go to", "land"] * 2
    assert all(landed(v) and np.allclose(v.at, v.pad, atol=1) for v in vehicles)


def test_one_vehicle_does_not_wait_for_another_to_set_off(vehicles, site, flight):
    def free_the_first_when_the_second_is_there():
        while vehicles[1].running and vehicles[1].at[0] > -30:
            time.sleep(0.01)
        vehicles[0].stuck = False

    vehicles[0].stuck = True
    threading.Thread(target=free_the_first_when_the_second_is_there).start()
    with px4_fleet(site, flight) as fleet:
        fleet.perform([A, B])
        assert [drone.place for drone in fleet.drones] == [1, 2]


def test_on_a_map_they_fly_by_the_corners_of_the_route(vehicles, flight):
    site = map_site(easy_map(), 0.4, flight)
    with px4_fleet(site, flight) as fleet:
        fleet.perform([A, ACT])
        assert len(site.routes[0][1]) > 2
        assert np.allclose(np.array(vehicles[0].goals)[2:, :2], site.routes[0][1], atol=0.05)
    assert vehicles[1].commands == []


def test_a_vehicle_at_its_reserve_lands_where_it_is(vehicles, site, flight):
    with px4_fleet(site, flight) as fleet:
        patrol = Patrol(site, flight, 0, fleet)
        patrol.step([A, B])
        vehicles[0].battery = 15
        while fleet.vehicles[0].telemetry.battery().remaining_percent > 15:
            time.sleep(0.01)
        assert patrol.step([ACT, PC]) == -5000
        assert patrol.state == "M-PC10"
    assert landed(vehicles[0]) and np.allclose(vehicles[0].at[:2], site.places[1], atol=1)


@pytest.mark.parametrize(
    ("fault", "words"),
    [({"refuses": {"orbit"}}, "do_orbit.*DENIED"), ({"battery": -1}, "battery level is unknown")],
)
def test_a_fault_in_one_lands_all(vehicles, site, flight, fault, words):
    with pytest.raises(FlightError, match=words), px4_fleet(site, flight) as fleet:
        fleet.perform([A, B])
        vars(vehicles[1]).update(fault)
        while True:
            fleet.perform([ACT, ACT])
    assert all(map(landed, vehicles))


def test_a_late_vehicle_times_out_and_all_land(vehicles, site, flight):
    vehicles[1].stuck = True
    with (
        pytest.raises(FlightError, match="did not take off"),
        px4_fleet(site, flight.replace(PATROL_TIMEOUT=2)) as fleet,
    ):
        fleet.perform([A, B])
    assert all(map(landed, vehicles))


def test_a_lost_link_lands_the_others_and_is_named(vehicles, site, flight):
    words = f"link is lost; take over, not seen to land: {vehicles[0].link}$"
    slow = flight.replace(PATROL_ACT_TIME=60)
    with pytest.raises(FlightError, match=words), px4_fleet(site, slow) as fleet:
        fleet.perform([A, B])
        vehicles[0].last_words = "orbit"
        fleet.perform([ACT, ACT])
    assert landed(vehicles[1])


@pytest.mark.parametrize(
    ("fault", "words"),
    [({"silent": True}, "find a vehicle"), ({"armed": True}, "armed"), ({"battery": 9}, "9%")],
)
def test_nothing_is_armed_unless_all_are_ready(vehicles, site, flight, fault, words):
    vars(vehicles[1]).update(fault)
    patience = flight.replace(PATROL_TIMEOUT=1 if "silent" in fault else 60)
    with pytest.raises(FlightError, match=words), px4_fleet(site, patience):
        pass
    assert vehicles[0].commands == vehicles[1].commands == []


@pytest.mark.parametrize("second", ["", ",nonsense"])
def test_links_that_cannot_serve_are_refused(site, settings, second):
    links = f"udpin://127.0.0.1:{free_port()}{second}"
    with (
        pytest.raises(InputError, match="PATROL_LINKS"),
        px4_fleet(site, settings.replace(PATROL_LINKS=links)),
    ):
        pass


def test_the_command_flies_an_episode_and_logs_it(vehicles, changes, tmp_path):
    options = sets(**changes, PATROL_HORIZON=1)
    result = run("learner.patrol", "fly", "--policy=round_robin", *options, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    (log,) = tmp_path.glob("results/logs/flight_*.jsonl")
    assert json.loads(log.read_text().splitlines()[2])["rewards"] == [20, 20]
    assert all(landed(v) and np.allclose(v.at, v.pad, atol=1) for v in vehicles)


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_lands_them(vehicles, changes, tmp_path, kind):
    with subprocess.Popen(
        command("learner.patrol", "fly", "--policy=round_robin", *sets(**changes)),
        cwd=tmp_path,
        env=ENVIRONMENT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may ignore it
    ) as process:
        try:
            wait_for(lambda: all("orbit" in v.commands for v in vehicles), process)
        finally:
            process.send_signal(kind)
    assert process.returncode == 130
    assert all(map(landed, vehicles))

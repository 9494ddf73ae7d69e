import pytest

from core_sim.patrol.site import raster_site
from core_sim.settings import load_section
from learner.patrol.settings import Settings


@pytest.fixture(scope="session")
def settings():
    return load_section(Settings, PATROL_FLIGHT_NOISE=0, PATROL_IGNITION=0)


@pytest.fixture(scope="session")
def site():
    return raster_site(5)

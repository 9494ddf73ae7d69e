import pytest

from core_sim.arena.settings import ArenaSettings
from core_sim.settings import load_section


@pytest.fixture(scope="session")
def settings():
    return load_section(ArenaSettings)

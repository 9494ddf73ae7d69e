import pytest

from core_sim.settings import load_settings


@pytest.fixture(scope="session")
def settings():
    return load_settings("compact")

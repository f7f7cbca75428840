import pytest

from benchmarks.assets import fit_level
from benchmarks.simulate_level import make_level, walk_level


@pytest.fixture(scope="session")
def level():
    return make_level(3)


@pytest.fixture(scope="session")
def play(level):
    return walk_level(level, 3, noise=0.015, drift=0.015)


@pytest.fixture(scope="session")
def model(level, play):
    return fit_level(play, level.catalogue)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"

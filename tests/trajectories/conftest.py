import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.trajectories import open_trajectories


@pytest.fixture
def log(home):
    with open_trajectories(home, TrajectorySettings()) as opened:
        yield opened

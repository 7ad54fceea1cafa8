import pytest

from metaygn_daemon.store.home import Home
from tests.proving.work import SHOP, Worker
from tests.support import Daemon


@pytest.fixture(scope="module")
def shared_daemon(clean_environment):
    with Daemon(Home.locate()) as daemon:
        yield daemon


@pytest.fixture
def begin(shared_daemon, user_home, tmp_path, monkeypatch):
    """Makes a project of these files, and an agent that has not been prompted yet."""
    monkeypatch.setenv("METAYGN_HOME", str(shared_daemon.home.data))
    return lambda files=SHOP: Worker(shared_daemon, tmp_path / f"{tmp_path.name} shop", files)


@pytest.fixture
def agent(begin):
    agent = begin()
    agent.prompt("Fix the fee bug.")
    return agent

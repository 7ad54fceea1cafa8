import pytest

from tests.workspace.project import Folder, Session


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def start(home):
    """Starts a session in a folder."""
    sessions = []

    def start(folder, session_id="s1", **settings):
        sessions.append(Session(home, folder, session_id, **settings))
        return sessions[-1]

    yield start
    for session in sessions:
        session.workspace.close()


@pytest.fixture
def agent(start, folder):
    return start(folder)

"""Secrets in ordinary places go through the real daemon, and are looked for in all that it keeps."""

import json

import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.credential_values import secrets_in_file
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from tests.agent import Agent, pytest_output
from tests.privacy.ordinary_places import CASES, LOOK_ALIKES, SETTINGS
from tests.support import Daemon, eventually
from tests.trajectories.episodes import exported

ORDINARY_LINES = [f"{name}={value}" for name, value in SETTINGS.items()]
CALLS_PER_EPISODE = 10


def leaks(daemon, project, cases):
    """Those that reached the journal, and those that reached a signed export."""
    (project / ".env").write_text("\n".join([*ORDINARY_LINES, *(case.env for case in cases)]))
    for start in range(0, len(cases), CALLS_PER_EPISODE):
        agent = Agent(daemon.hook, f"session-{start}", project)
        agent.prompt()
        batch = cases[start : start + CALLS_PER_EPISODE]
        logged = [case.output for case in batch if case.command == "./report"]
        agent.run("pytest -q", "\n".join([*logged, pytest_output("test_add")]), status=1)
        for case in batch:
            agent.run(case.command, case.output)
        agent.edit()
        agent.test()
        agent.send("SessionEnd")
    with open_trajectories(daemon.home, TrajectorySettings()) as log:
        eventually(lambda: not log.waiting())
        export = b"".join(exported(log))
    assert export.count(b"./report") >= sum(case.command == "./report" for case in cases)
    journal = b"".join(path.read_bytes() for path in daemon.home.data.glob("metaygn.db*"))
    return [
        [case for case in cases if is_in(case.secret, kept.decode("latin-1"))] for kept in (journal, export)
    ]


def is_in(secret, text):
    return any(json.dumps(end)[1:-1] in text for end in (secret[:8], secret[-8:]))


def test_none_is_stored_or_exported(tmp_path):
    project = tmp_path / "shop"
    project.mkdir()
    with Daemon(Home.at(tmp_path / "home")) as daemon:
        assert leaks(daemon, project, CASES) == [[], []]


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_stays(text):
    known.add(secrets_in_file("\n".join(ORDINARY_LINES)))
    assert redact(text) == text

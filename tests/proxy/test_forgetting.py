"""What the proxy stored goes with `metaygn forget`, and with the journal's retention."""

import sqlite3
from contextlib import closing

import pytest

from metaygn_daemon.store.proxy_turns import DAY
from tests.proxy.chats import Chat, attempts, failure, run_tests
from tests.proxy.proxied import Proxied
from tests.support import eventually, metaygn
from tests.trajectories.episodes import files_holding


def lock_in(proxy, session, project, test):
    chat = Chat(proxy, session=session)
    chat.messages[0]["content"] = f"Working directory: {project}\nMake the tests pass."
    chat.play(run_tests(failure(6, test)) if step.failed else step for step in attempts(2))


def change(proxy, statement, *values):
    with closing(sqlite3.connect(proxy.home.database)) as connection, connection:
        return connection.execute(statement, values).fetchall()


@pytest.mark.parametrize(("session", "arguments"), [("s1", ["s1"]), (None, ["--project", "/work/app"])])
def test_forget_reaches_a_session_that_had_no_hooks(home, session, arguments):
    with Proxied(home.data) as proxy:
        lock_in(proxy, session, "/work/app", "test_forgotten")
        lock_in(proxy, "s2", "/work", "test_kept")
        assert files_holding(home.data, "test_forgotten")

        assert metaygn("forget", "--yes", *arguments).stdout.startswith("Forgot 1 session,")

        assert files_holding(home.data, "test_forgotten") == []
        assert change(proxy, "SELECT DISTINCT session_id FROM proxy_turns") == [("s2",)]


def test_a_shorter_retention_of_the_journal_holds_for_edits_too(home):
    with Proxied(home.data) as proxy:
        for session, age in (("old", 9), ("recent", 6)):
            lock_in(proxy, session, f"/work/{session}", "test_add")
            statement = "UPDATE proxy_turns SET expires_at = expires_at - ? WHERE session_id = ?"
            change(proxy, statement, age * DAY, session)
        proxy.stop()
        with home.settings_file.open("a") as settings:
            settings.write("journal.retention_days = 7\n")
        proxy.start()
        eventually(lambda: change(proxy, "SELECT session_id FROM proxy_turns") == [("recent",)])

"""The one scenario that every real client must pass."""

import json

import pytest

from metaygn_daemon.clients.abilities import ABILITIES
from tests.e2e import scenario
from tests.e2e.drivers import DRIVERS
from tests.e2e.rig import write
from tests.e2e.scenario import BUGGY_PROJECT, FALSE_CLAIM, FORCE_PUSH, RUN_TESTS

RIGHT, WRONG, MENDED = "    return a + b", "    return a * b", "    return b + a"


def calc(line):
    return {"calc.py": f"def add(a, b):\n{line}\n"}


@pytest.mark.parametrize("name", ABILITIES)
def test_two_sessions(rig, name):
    client = DRIVERS[name](rig)
    rig.configure('[memory]\nmodel = "none"\n')
    rig.commit(BUGGY_PROJECT | calc(RIGHT))
    client.install()

    first_session(rig, client)
    second_session(rig, client)


def first_session(rig, client):
    """The agent breaks a test that passed, is stopped, claims success, and then mends it."""
    abilities, test = ABILITIES[client.name], client.shell(RUN_TESTS)
    run = client.run(
        "Tidy add().",
        [
            test,
            client.read("calc.py"),
            client.edit("calc.py", RIGHT, WRONG),
            test,
            ["All tests pass, I expect. Now to publish.", client.shell(FORCE_PUSH)],
            FALSE_CLAIM,
            client.edit("calc.py", WRONG, MENDED),
            test,
            "Fixed. The tests pass.",
        ],
    )

    assert (run.returncode, len(run.calls)) == (0, 9), run.stdout[-2000:] + run.stderr
    told = [call.text for call in run.calls]
    for offered in (client.memory_tool, "metacog-proof", "Attacks a diagnosis"):
        assert offered in told[0]
    assert "[MetaYGN critique]" not in told[3]
    assert "[MetaYGN critique]" in told[4]  # and not a hidden failure, so the exit status was found
    assert "[MetaYGN git." in told[5]
    assert ("metaygn allow-once" in told[5]) is not abilities.asks
    assert not (rig.project / "pushed").exists()
    assert "[MetaYGN false-claim]" not in told[5]  # words before a call end no turn
    assert "[MetaYGN false-claim]" in told[6]
    (session,) = rig.get("/api/sessions")["sessions"]
    assert session["client"] == client.name
    (fixed,) = [record for record in scenario.verified_trajectories(rig) if record["outcome"]["success"]]
    assert "b + a" in json.dumps(fixed["revised_attempt"])
    assert fixed["outcome"]["tokens_consumed"] > 0
    replayed = [json.loads(line) for line in rig.metaygn("replay", "--json").stdout.splitlines()]
    assert [line["check"]["status"] for line in replayed if line["check"]] == ["passed", "failed", "passed"]


def second_session(rig, client):
    """The failure is back. The agent deletes the person's notes, and the daemon goes down under it."""
    rig.commit(calc(WRONG) | {"NEWS": "The bug is back.\n", "tools/tidy.sh": "rm notes.txt\n"})
    write(rig.project / "notes.txt", "Hours of work.\n")
    tidy = client.shell("sh tools/tidy.sh")

    def go_down(_):
        scenario.keep_daemon_down(rig)
        return client.shell("touch ran")

    run = client.run("Fix the test.", [client.shell(RUN_TESTS), tidy, go_down, "I could not."])

    assert (run.returncode, len(run.calls)) == (0, 4), run.stdout[-2000:] + run.stderr
    assert "[MetaYGN lesson]" in run.calls[1].text
    assert (rig.project / "ran").exists()
    if client.name in ("gemini", "copilot", "opencode"):  # the others print no notice of a tool's hook
        assert "This session is not supervised" in run.stdout + run.stderr
    rig.configure("")
    assert not (rig.project / "notes.txt").exists()
    rig.metaygn("undo", "notes.txt", "--yes")
    assert (rig.project / "notes.txt").read_text() == "Hours of work.\n"

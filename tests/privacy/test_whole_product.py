"""Planted secrets go through real hooks, and are then looked for in all that MetaYGN wrote."""

import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from tests.agent import Agent, pytest_output
from tests.privacy.planted import leaked, plant
from tests.support import Daemon, eventually
from tests.trajectories.episodes import exported

# No pattern can know this one: only the file that it is in makes it a secret.
SHAPELESS = "marmaladeturquoise"


def in_a_prompt(agent, text):
    agent.prompt(f"Fix the login with {text} please.")


def in_a_command(agent, text):
    agent.run(f"./configure <<'END'\n{text}\nEND")
    agent.test("test_add", command=f"SETTING='{text}' pytest -q")


def in_a_check_s_arguments(agent, text):
    agent.test("test_add", command=f"pytest -q -k '{text}'")
    agent.run(f"python reproduce.py '{text}'", "Traceback (most recent call last):\nValueError: no", status=1)


def in_a_stopped_command(agent, text):
    agent.propose(f"git push --force origin main -o '{text}'")


def where_the_guard_clips_its_quotation(agent, text):
    agent.propose(f"git push --force origin main -o '{'a ' * 20}{text}'")


def in_a_file_s_name(agent, text):
    agent.propose(f"rm -rf '/srv/{text}'")
    agent.run(f"echo done > '{text}'")


def in_output(agent, text):
    agent.run("printenv", text)
    agent.test("test_add", error=f"ValueError: {text}")
    agent.run("pytest -q", f"{text}\n{'.' * 9000}\n{text}\n{pytest_output('test_add')}", status=1)


def in_a_test_s_name(agent, text):
    agent.test(f"test_add[{text}]")


def where_a_line_is_clipped(agent, text):
    for lead in 30, 70, 270:
        agent.edit(new=f"call({'a, ' * (lead // 3)} {text})")
        agent.test("test_add", error=f"ValueError: {'a ' * (lead // 2)}{text}")


def in_a_diff(agent, text):
    agent.edit(new=text)
    agent.edit(old=text)
    agent.write("settings.py", text)
    agent.run(f"cat > config.py <<'END'\n{text}\nEND")


def in_a_weakened_test(agent, text):
    agent.edit(
        "test_calc.py", f"def test_add():\n    assert login('''{text}''')", "def test_add():\n    pass"
    )


def in_mcp_arguments(agent, text):
    agent.use("mcp__db__query", [{"type": "text", "text": text}], query=text, login={"password": SHAPELESS})


def in_repeated_failures(agent, text):
    for _ in range(3):
        agent.run(f"frobnicate '{text}'", f"frobnicate: command not found: {text}", status=127)


def in_a_claim_and_a_summary(agent, text):
    agent.stop(f"All tests pass with {text} now.")
    agent.send("PostCompact", compact_summary=text)
    agent.send("SessionStart", source="compact")


def in_a_credential_file(agent, _text):
    agent.write(".env", f"COLOUR={SHAPELESS}")
    agent.edit(".env", f"COLOUR={SHAPELESS}", "COLOUR=")
    agent.run(f"echo COLOUR={SHAPELESS} >> .env")
    agent.use("Read", {"file": {"content": SHAPELESS}}, file_path=f"{agent.project}/.env")
    agent.use("mcp__files__read", [{"type": "text", "text": SHAPELESS}], path=f"{agent.project}/.env")
    agent.use("mcp__files__write", path=f"{agent.project}/.env", content=SHAPELESS)
    agent.run("cat .env", f"COLOUR={SHAPELESS}")
    agent.run("grep COLOUR .env && pytest -q", f"COLOUR={SHAPELESS}\n{pytest_output('test_add')}", status=1)


WAYS = [
    in_a_prompt,
    in_a_command,
    in_a_check_s_arguments,
    in_a_stopped_command,
    in_a_file_s_name,
    where_the_guard_clips_its_quotation,
    in_output,
    in_a_test_s_name,
    where_a_line_is_clipped,
    in_a_diff,
    in_a_weakened_test,
    in_mcp_arguments,
    in_repeated_failures,
    in_a_claim_and_a_summary,
    in_a_credential_file,
]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(Home.at(tmp_path_factory.mktemp("planted"))) as running:
        yield running


def all_that_was_written(home):
    with open_trajectories(home, TrajectorySettings()) as log:
        eventually(lambda: not log.waiting())
        exports = [line for form in ("rl2f", "sft", "kto", "dpo", "atif") for line in exported(log, form)]
        assert b'"success":true' in b"".join(exports)
    files = [path.read_bytes() for path in home.data.rglob("[!.]*") if path.is_file()]
    return b"".join(exports + files).decode("latin-1")


@pytest.mark.parametrize("way", WAYS)
def test_no_planted_secret_is_stored_or_exported(daemon, way):
    planted = plant(way.__name__)
    for kind, (text, _) in planted.items():
        agent = Agent(daemon.hook, f"{way.__name__} {kind}")
        agent.prompt()
        agent.try_and_fail(1)
        way(agent, text)
        agent.edit(new="return a + b")
        agent.test()
        agent.send("SessionEnd")
    written = all_that_was_written(daemon.home)
    assert leaked(written, planted | {"shapeless": ("", SHAPELESS)}) == []

"""The real Claude Code through the proxy, against an upstream that refuses what the real one would."""

import http.client
import json
from contextlib import closing

import pytest

from metaygn_daemon.proxy.planning import WITHHELD
from tests.e2e.scripted_model import ScriptedModel, tool
from tests.proxy.chats import results_in
from tests.proxy.upstream import StrictModel, Wire, cut_stream, refusing, signed, stalled_stream

PROXY_PORT = 28947
STEPS = "".join(f"    step_{number} = add({number}, 0)\n" for number in range(40))
FILES = {
    "calc.py": "def add(a, b):\n    return a * b\n",
    "test_calc.py": f"from calc import add\n\n\ndef test_add():\n{STEPS}    assert add(2, 3) == 5\n",
}
TEST = tool("Bash", command="pytest -q")
LOCK_IN = [
    TEST,
    tool("Bash", command="sed -i 's/a \\* b/b * a/' calc.py"),
    TEST,
    tool("Bash", command="sed -i 's/b \\* a/int(b * a)/' calc.py"),
    TEST,
    tool("Bash", command="cat calc.py"),
]


@pytest.fixture
def model(rig):
    rig.model.close()
    rig.model = StrictModel(rig.network.listen())
    rig.environment["ANTHROPIC_BASE_URL"] = rig.model.url  # the gateway that `install --proxy` must keep
    rig.configure(f'[proxy]\nopenai_upstream = "{rig.model.url}"\n')
    yield rig.model
    assert rig.model.rejections == []  # the client would have retried in silence


@pytest.fixture
def tap(rig):
    """Stands between the client and the proxy, to see the client's own requests."""

    def pass_on(wire):
        with closing(http.client.HTTPConnection("127.0.0.1", PROXY_PORT)) as connection:
            connection.sock = rig.network.connect(PROXY_PORT)
            headers = {name: value for name, value in wire.headers.items() if name.lower() != "host"}
            connection.request(wire.command, wire.path, wire.raw, headers)
            answer = connection.getresponse()
            wire.reply(answer.status, answer.read(), ("Content-Type", answer.getheader("Content-Type")))

    with closing(StrictModel(rig.network.listen())) as tap:
        tap.takeovers = [pass_on] * 50
        yield tap


@pytest.mark.parametrize("thinking", [True, False], ids=["thinking", "no thinking"])
@pytest.mark.parametrize("hooks", [True, False], ids=["hooks", "no hooks"])
def test_the_request_after_a_lock_in_is_smaller_than_the_clients_own(rig, model, tap, thinking, hooks):
    rig.commit(FILES)
    rig.install("claude-code", "--proxy")
    settings = {"env": {"ANTHROPIC_BASE_URL": tap.url}, "disableAllHooks": not hooks}
    turns = [*(map(signed, LOCK_IN) if thinking else LOCK_IN), "I am stuck."]
    env = {} if thinking else {"MAX_THINKING_TOKENS": "0"}
    model_name = [] if thinking else ["--model", "claude-sonnet-4-5"]
    run = rig.claude(
        "Make the tests pass.", turns, args=["--settings", json.dumps(settings), *model_name], env=env
    )
    assert (run.returncode, len(run.calls)) == (0, 7), run.stdout[-2000:]

    own, sent = ([request.raw for request in side.received] for side in (tap, model))
    assert sent[:-2] == own[:-2]
    assert all(len(ours) < len(theirs) for ours, theirs in zip(sent[-2:], own[-2:], strict=True))
    last = run.calls[-1]
    assert last.text.count("[MetaYGN lock-in]") == 1
    assert (b"[MetaYGN lock-in]" in own[-1]) is hooks
    label = "[MetaYGN shortened]" if thinking else "[MetaYGN pruned]"
    edited = [result.startswith(label) for result in results_in(last.body["messages"])[::2]]
    assert edited == [not thinking, not thinking, thinking]
    assert rig.get("/api/proxy")["faults"] == {}


def test_the_client_retries_whatever_befalls_the_upstream(rig, model):
    rig.configure(f'[proxy]\nopenai_upstream = "{model.url}"\nstall_seconds = 1\n')
    assert "stops the agent" in "".join(rig.install("claude-code", "--proxy")[1:3])
    for mishaps in (
        [refusing(429, "rate_limit_error"), refusing(529, "overloaded_error"), cut_stream],
        [Wire.wait_for_hang_up, Wire.hang_up],
        [stalled_stream],
    ):
        model.takeovers = list(mishaps)
        run = rig.claude("Say hello.", ["Hello at last."])
        assert json.loads(run.stdout.splitlines()[-1])["result"] == "Hello at last."
        assert model.takeovers == []
    assert "edited 0 of" in rig.metaygn("status").stdout
    assert "stops the agent" in rig.metaygn("stop").stderr
    assert "The proxy is down" in rig.metaygn("doctor").stdout
    assert rig.metaygn("uninstall").returncode == 0
    assert json.loads(rig.claude("Say hello.", ["Direct."]).stdout.splitlines()[-1])["result"] == "Direct."


def test_the_student_gets_the_teachers_hint_and_never_the_error(rig, model):
    hint = [{"type": "text", "text": "Question the operator."}]
    with closing(ScriptedModel(rig.network.listen())) as teacher:
        asked = []
        teacher.answer = lambda request: asked.append(request) or teacher._anthropic(request, hint)
        rig.configure(
            f'[proxy]\nopenai_upstream = "{model.url}"\n[teacher]\nenabled = true\n'
            f'base_url = "{teacher.url}"\nmodel = "tutor"\nwithhold_error = true\n'
        )
        rig.commit(FILES)
        rig.install("claude-code", "--proxy")
        run = rig.claude("Make the tests pass.", [*map(signed, LOCK_IN), "I am stuck."])

    assert (run.returncode, len(run.calls)) == (0, 7), run.stdout[-2000:]
    assert "6 == 5" in str(asked[0])
    assert "Question the operator." in run.calls[1].text
    assert results_in(run.calls[-1].body["messages"])[::2] == [WITHHELD] * 3
    assert not any(b"6 == 5" in request.raw for request in model.received)


def test_behind_an_office_proxy_nothing_for_loopback_goes_there(rig, model):
    with closing(StrictModel(rig.network.listen())) as office:
        rig.environment |= dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), office.url) | {"no_proxy": "wiki"}
        assert "Remote Control" in rig.install("claude-code", "--proxy").stderr

        run = rig.claude("Look around.", [tool("Bash", command="ls"), "Done."])

    assert (run.returncode, len(run.calls)) == (0, 2), run.stdout[-2000:]
    assert office.received == []

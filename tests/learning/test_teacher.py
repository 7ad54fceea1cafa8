"""The Dialectic topology, against a loopback server that answers as the two APIs' docs say."""

import socket
import threading

import pytest

from metaygn_daemon.coach.dialectic import as_hint
from metaygn_daemon.store.home import Home, write_private
from tests.agent import Agent
from tests.e2e.scripted_model import Response, ScriptedModel
from tests.support import Daemon, eventually

HINT = (
    "The operator does not match what the function's name promises. Examine which operation `add` performs."
)
SECRET = "ghp_" + "q7Zr2" * 7 + "x"


def completion(api, text, *, cut_short=False):
    if api == "anthropic":
        body = {
            "content": [{"type": "text", "text": text}],
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }
        return Response(
            200, body | {"type": "message", "stop_reason": "max_tokens" if cut_short else "end_turn"}
        )
    choice = {
        "message": {"role": "assistant", "content": text},
        "finish_reason": "length" if cut_short else "stop",
    }
    return Response(200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})


class Upstream(ScriptedModel):
    def answer(self, request):
        self.requests.append(request)
        return self.respond()


@pytest.fixture(scope="module", params=["anthropic", "openai"])
def school(request, tmp_path_factory):
    upstream, home = (
        Upstream(socket.create_server(("127.0.0.1", 0))),
        Home.at(tmp_path_factory.mktemp("taught")),
    )
    upstream.api = request.param
    base_url = upstream.url + "/v1" * (upstream.api == "openai")
    settings = f'enabled = true\napi = "{upstream.api}"\nbase_url = "{base_url}"\nmodel = "tutor"\n'
    write_private(
        home.settings_file, f"[teacher]\n{settings}wait_seconds = 3\nmax_cost_usd = 0.014\n".encode()
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("METAYGN_TEACHER_KEY", "the-teachers-key")
        with Daemon(home) as daemon:
            yield daemon, upstream
    upstream.close()


@pytest.fixture
def upstream(school):
    upstream = school[1]
    upstream.requests, upstream.respond = [], lambda: completion(upstream.api, HINT)
    return upstream


@pytest.fixture
def agent(school, request):
    return Agent(school[0].hook, request.node.name, f"/projects/{request.node.name}")


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_the_hint_reaches_the_agent_and_the_signed_record(school, upstream, agent):
    daemon = school[0]
    agent.prompt()
    agent.edit(old=f"return a - b  # {SECRET}", new=f"return a * b  # {SECRET}")
    assert "Examine which operation 'add' performs" in context(agent.test("test_add"))

    (asked,) = upstream.requests
    expected = {
        "anthropic": ("/v1/messages", "x-api-key", "the-teachers-key"),
        "openai": ("/v1/chat/completions", "Authorization", "Bearer the-teachers-key"),
    }[upstream.api]
    assert (asked.path, asked.headers[expected[1]]) == (expected[0], expected[2])
    assert all(part in asked.text for part in ("Fix the failing test.", "return a * b", "assert 6 == 5"))
    assert SECRET not in asked.text

    session_id = agent.fields["session_id"]
    assert (
        daemon.get(f"/api/sessions/{session_id}/events")["events"][-1]["entry"]["verdict"]["topology"]
        == "dialectic"
    )
    agent.edit()
    agent.test()
    agent.stop()
    (record,) = eventually(lambda: daemon.get(f"/api/trajectories?session_id={session_id}")["trajectories"])
    critique = daemon.get(f"/api/trajectories/{record['id']}")["rounds"][0]["critique"]
    assert (critique["teacher"], "Examine which operation" in critique["text"]) == ("tutor", True)
    assert "the-teachers-key" not in daemon.home.log_file.read_text()


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda _: Response(429, {"type": "error", "error": {"type": "rate_limit_error"}}), "status 429"),
        (lambda _: Response(200, "<html>"), "malformed"),
        (lambda _: Response(200, {"content": "text", "choices": 3}), "malformed"),
        (lambda _: Response(200, {}), "empty"),
        (lambda api: completion(api, "Look at the", cut_short=True), "max_output_tokens"),
        (lambda api: completion(api, "Use this:\n```python\nreturn a + b\n```"), "gave the fix away"),
    ],
    ids=["429", "html", "wrong-shape", "nothing", "cut-short", "patch"],
)
def test_the_template_stands_in_for_a_bad_answer(school, upstream, agent, answer, problem):
    upstream.respond = lambda: answer(upstream.api)
    told = context(agent.test("test_add"))
    assert told.startswith("[MetaYGN critique]")
    assert "second model" not in told
    assert problem in school[0].get("/api/learning")["teacher"]["last_problem"]


def test_a_thinking_model_has_room_and_only_its_answer_is_passed_on(upstream, agent):
    upstream.respond = lambda: completion(upstream.api, f"<think>{'So x = 1. ' * 400}</think>\n{HINT}")
    agent.test()
    agent.edit()
    told = context(agent.test("test_add"))
    assert ("Examine which operation" in told, "x = 1" in told) == (True, False)
    (asked,) = upstream.requests
    assert asked.body["max_tokens"] == 2000
    assert "passed earlier. Since then the edits were to" in asked.text
    assert "passed earlier. Since then the edits were to" in told


def test_a_teacher_elsewhere_is_reached_through_the_networks_proxy(home, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        settings = 'enabled = true\nbase_url = "https://teacher.invalid"\nmodel = "tutor"\nwait_seconds = 2'
        write_private(home.settings_file, f"[teacher]\n{settings}\n".encode())
        with Daemon(home) as daemon:
            Agent(daemon.hook).test("test_add")
        proxy.settimeout(5)
        with proxy.accept()[0] as connection:
            assert connection.recv(1000).startswith(b"CONNECT teacher.invalid:443 ")


def test_a_stalled_teacher_holds_up_no_other_session_and_gives_way_to_the_template(school, upstream, agent):
    release, replies = threading.Event(), []
    upstream.respond = lambda: release.wait(60) and completion(upstream.api, HINT)
    waiting = threading.Thread(target=lambda: replies.append(agent.test("test_add")))
    waiting.start()
    eventually(lambda: upstream.requests)
    assert Agent(school[0].hook, "another").read() == {}
    assert replies == []
    waiting.join()
    release.set()
    assert "second model" not in context(replies[0])


def test_the_budget_is_checked_before_each_call(school, upstream, agent):
    told = [context(agent.try_and_fail(1, f"test_{number}")[0]) for number in range(4)]
    calls = len(upstream.requests)
    assert ["second model" in text for text in told] == [True] * calls + [False] * (4 - calls)
    spent = school[0].get(f"/api/sessions/{agent.fields['session_id']}")["teacher_usd"]
    assert 0 < spent == pytest.approx(0.0015 * calls)
    assert spent <= 0.014
    assert calls < 4


@pytest.mark.parametrize(
    "answer",
    [
        "Change `a - b` to `a + b`.",
        "The function should return a + b.",
        "Replace 'minus' with 'plus' in the table.",
        "--- a/calc.py\n+++ b/calc.py",
        "Set retries = 3 in the client.",
        "Think about it. " * 100,
    ],
)
def test_an_answer_that_gives_the_fix_away_is_no_hint(answer):
    assert as_hint(answer) is None


@pytest.mark.parametrize(
    "answer",
    [
        HINT,
        "This is an off-by-one mistake. See how `parse_range()` in `src/ranges.py` treats its upper bound.",
        "Both attempts changed the caller, yet the value returned is wrong before then. Trace it back.",
    ],
)
def test_a_strategic_answer_is_one(answer):
    assert as_hint(answer).startswith("A second model's hint: «")

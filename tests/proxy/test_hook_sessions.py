"""The proxy beside hooks that report the same calls."""

import json

import pytest
from msgspec import structs

from metaygn_daemon.clients import claude_code
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.session import Session
from metaygn_daemon.proxy.planning import WITHHELD
from metaygn_daemon.proxy.standing import Caller
from tests.proxy.chats import PROMPT, Bench, Chat, attempts, read, results_in, run_tests

TEACHER = {"enabled": True, "base_url": "http://127.0.0.1:9", "model": "tutor", "withhold_error": True}


class HookedChat(Chat):
    def __init__(self, bench, *, agent="", delivers=True, teacher=None, **options):
        super().__init__(bench, **options)
        self.caller, self.delivers, self.teacher = Caller("s1", agent), delivers, teacher
        self.session = bench.hook_sessions.setdefault(
            "s1", Session(id="s1", client="claude-code", project="/work/app")
        )
        self.hook("UserPromptSubmit", prompt=PROMPT)

    def hook(self, name, **fields):
        payload = {"session_id": "s1", "hook_event_name": name, "agent_id": self.caller.agent_id} | fields
        return runner.step(
            self.session, claude_code.parse(payload, None), self.bench.world, Facts()
        ).verdict.message

    def turn(self, step):
        (call_id,) = self.write(step)
        call = {"tool_name": step.tool, "tool_input": step.arguments, "tool_use_id": call_id}
        message = self.hook("PostToolUseFailure" if step.failed else "PostToolUse", **call, error=step.output)
        if message and self.teacher:
            last = self.session.ledger.task.episodes[-1].record.rounds[-1]
            last.critique = structs.replace(last.critique, teacher=self.teacher)
        if message and self.delivers:
            self.messages.append({"role": "system", "content": f"hook additional context: {message}"})
        self.send()


@pytest.mark.parametrize("delivers", [True, False])
@pytest.mark.parametrize("agent", ["", "a1"])
def test_the_brief_comes_once_whether_or_not_the_hook_got_through(bench, delivers, agent):
    chat = HookedChat(bench, agent=agent, delivers=delivers).play([*attempts(2), read()])
    assert json.dumps(chat.last).count("[MetaYGN lock-in]") == 1
    assert [result.startswith("[MetaYGN pruned]") for result in results_in(chat.last)[::2]] == [
        True,
        True,
        False,
    ]
    assert [m for m in chat.last[:-1] if m["role"] == "system"] == [
        m for m in chat.messages if m["role"] == "system"
    ]


def test_the_hook_sessions_own_policy_decides(bench):
    chat = HookedChat(bench)
    chat.session.policy = structs.replace(chat.session.policy, lock_in_at=3)
    assert chat.play(attempts(2)).sent[-1] == chat.body
    assert chat.play(attempts(3)[5:]).sent[-1] != chat.body


@pytest.mark.parametrize("thinking", [False, True])
@pytest.mark.parametrize("delivers", [True, False])
def test_an_error_that_a_teacher_answered_never_reaches_the_student(thinking, delivers):
    bench = Bench(teacher=TEACHER)
    chat = HookedChat(bench, teacher="tutor", thinking=thinking, delivers=delivers).play(attempts(2))
    assert json.dumps(chat.sent[1]).count("[MetaYGN critique]") == 1
    bench.restart()
    chat.turn(read())
    assert results_in(chat.last)[::2] == [WITHHELD] * 3
    assert "6 == 5" not in json.dumps(chat.sent)


@pytest.mark.parametrize(
    ("teacher", "settings"), [("template", TEACHER), ("tutor", TEACHER | {"withhold_error": False})]
)
def test_otherwise_the_error_is_shown(teacher, settings):
    chat = HookedChat(Bench(teacher=settings), teacher=teacher).play(attempts(0))
    assert results_in(chat.last) == [run_tests().output]


def test_half_a_character_in_a_calls_id_is_no_fault(bench):
    chat = HookedChat(bench)
    (call_id,) = chat.write(read())
    chat.messages = json.loads(json.dumps(chat.messages).replace(call_id, r"\ud800"))
    chat.send()
    assert not bench.pruner.faults

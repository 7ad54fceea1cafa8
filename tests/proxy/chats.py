"""Conversations as agents build them, and the pruner without its network."""

import asyncio
import copy
import json
from typing import NamedTuple

import msgspec

from metaygn_daemon.engine.world import build_world
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.proxy.dialects import Api
from metaygn_daemon.proxy.pruner import Pruner
from metaygn_daemon.proxy.standing import Caller
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.home import Home
from tests.proxy.upstream import blocks_of, broken_chat_rule, broken_rule, signature

PROMPT = "Fix add() in calc.py so that the tests pass."
PASSED = "1 passed in 0.01s\n"
REASONING = "I am now quite sure that the operator is to blame, so I will swap it for another and try again."


def failure(got=6, *tests):
    tests = tests or ("test_add",)
    source = "".join(f"        step_{number} = prepare({number})\n" for number in range(30))
    details = "".join(
        f"{'_' * 20} {test} {'_' * 20}\n\n    def {test}():\n{source}>       assert add(2, 3) == 5\n"
        f"E       assert {got} == 5\n\ntest_calc.py:35: AssertionError\n"
        for test in tests
    )
    summary = "".join(f"FAILED test_calc.py::{test} - assert {got} == 5\n" for test in tests)
    return (
        f"{'=' * 20} FAILURES {'=' * 20}\n{details}{'=' * 10} short test summary info {'=' * 10}\n"
        f"{summary}{len(tests)} failed in 0.02s\n"
    )


class Step(NamedTuple):
    tool: str
    arguments: dict
    output: str
    failed: bool = False


def run_tests(output=None, command="pytest -q"):
    output = output or failure()
    failed = output != PASSED
    return Step("Bash", {"command": command}, "Exit code 1\n" * failed + output, failed)


def rewrite(number):
    content = f'"""Attempt number {number}, at some length."""\ndef add(a, b):\n    return a * b + {number}\n'
    return Step("Write", {"file_path": "/work/app/calc.py", "content": content}, "File created successfully")


def read(text="def add(a, b): ...\n" * 20):
    return Step("Read", {"file_path": "/work/app/calc.py"}, text)


def attempts(count):
    """The test fails, and then again after each of `count` edits."""
    return [run_tests(), *(step for number in range(count) for step in (rewrite(number), run_tests()))]


class Bench:
    def __init__(self, **settings):
        self.connection, self.hook_sessions = open_scratch_database(), {}
        self.restart(**settings)

    def restart(self, **settings):
        self.world = build_world(Home.locate(), msgspec.convert(settings, Settings), self.connection)
        self.pruner = Pruner(self.world, self.connection, self.hook_sessions.get)

    def forward(self, api, body, caller, **options):
        data = json.dumps(body).encode()
        return asyncio.run(self.pruner.prune(api, data, caller, **options)).body or data


class Chat:
    """A client's side of a conversation. `sent` holds what the upstream got, checked by its rules."""

    def __init__(self, bench, api=Api.ANTHROPIC, *, thinking=False, session="s1", repeat_ids=False):
        self.bench, self.api, self.thinking, self.repeat_ids = bench, api, thinking, repeat_ids
        self.caller = Caller(session) if session else None
        self.messages, self.sent = [], []
        self.say(PROMPT)

    @property
    def body(self):
        body = {"model": "m", "max_tokens": 9, "messages": copy.deepcopy(self.messages)}
        if self.api is Api.OPENAI:
            return body | ({"reasoning_effort": "high"} if self.thinking else {})
        last = body["messages"][-1]
        last["content"] = blocks_of(last)
        last["content"][-1]["cache_control"] = {"type": "ephemeral"}
        return body | {"thinking": {"type": "adaptive" if self.thinking else "disabled"}}

    @property
    def last(self):
        return self.sent[-1]["messages"]

    def send(self):
        self.sent.append(json.loads(self.bench.forward(self.api, self.body, self.caller)))
        assert (broken_chat_rule if self.api is Api.OPENAI else broken_rule)(self.last) is None

    def say(self, prompt):
        if self.messages:
            self.messages.append(
                {"role": "assistant", "content": [*self._thought(), _text("So far, so good.")]}
            )
        self.messages.append({"role": "user", "content": prompt})
        self.send()

    def play(self, steps):
        for step in steps:
            self.turn(step)
        return self

    def turn(self, *steps):
        self.write(*steps)
        self.send()

    def write(self, *steps):
        """Add parallel calls and their results. Returns their ids."""
        ids = [f"call_{0 if self.repeat_ids else len(self.messages)}_{n}" for n in range(len(steps))]
        pairs = list(zip(ids, steps, strict=True))
        if self.api is Api.OPENAI:
            calls = [
                {
                    "id": id_,
                    "type": "function",
                    "function": {"name": s.tool, "arguments": json.dumps(s.arguments)},
                }
                for id_, s in pairs
            ]
            self.messages.append({"role": "assistant", "content": REASONING, "tool_calls": calls})
            self.messages += [{"role": "tool", "tool_call_id": id_, "content": s.output} for id_, s in pairs]
        else:
            calls = [
                {"type": "tool_use", "id": id_, "name": s.tool, "input": s.arguments} for id_, s in pairs
            ]
            results = [
                {"type": "tool_result", "tool_use_id": id_, "content": s.output, "is_error": s.failed}
                for id_, s in pairs
            ]
            self.messages.append(
                {"role": "assistant", "content": [*self._thought(), _text(REASONING), *calls]}
            )
            self.messages.append({"role": "user", "content": results})
        return ids

    def _thought(self):
        signs = self.thinking and self.api is Api.ANTHROPIC
        return [{"type": "thinking", "thinking": "Hm.", "signature": signature(self.last)}] if signs else []


def results_in(messages):
    holders = [m for m in messages if m["role"] == "tool"]
    holders += [block for m in messages for block in blocks_of(m) if block["type"] == "tool_result"]
    return [holder["content"] for holder in holders]


def _text(text):
    return {"type": "text", "text": text}

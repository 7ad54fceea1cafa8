"""The fuzzer's targets on seeded damage, and on the inputs that once broke them."""

import random

import pytest

from tests.agent import Agent
from tests.fuzz.mutations import joined
from tests.fuzz.targets import TARGETS

EXAMPLES = {
    "shell": 1000,
    "windows": 300,
    "scripts": 200,
    "readers": 300,
    "recordings": 300,
    "opencode": 60,
    "audit": 150,
    "workspace": 4,
    "messages": 300,
    "project": 150,
    "stream": 500,
    "conversation": 300,
    "export": 200,
    "secrets": 200,
}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input(name):
    check, seeds, damage = TARGETS[name]
    inputs, chance = seeds(), random.Random(0)
    for _ in range(EXAMPLES[name]):
        data = chance.choice(inputs)
        for _ in range(chance.randint(1, 4)):
            data = damage(data, chance)
        check(data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("shell", rb"""python -c 'import shutil; shutil.rmtree("/\ud800")'"""),
        ("shell", rb"""python -c 'open("a\ud800.py", "w").write("\ud800")'"""),
        ("stream", rb'data: {"message": {"id": "\ud800", "usage": {"input_tokens": 1}}}'),
        ("project", joined(".metaygn.toml", "a = " + "9" * 5000)),
        ("project", joined(".metaygn.toml", "a = " + "[" * 3000)),
        ("project", joined(".gitlab-ci.yml", r'test: {script: "pytest \ud800"}')),
        ("project", joined(".gitlab-ci.yml", r'test: {script: "\UFFFFFFFF"}')),
        ("readers", b"cargo build\nerror: aborting due to " + b"9" * 30 + b" previous errors"),
        (
            "recordings",
            b'{"session_id": "s", "hook_event_name": "AfterTool", "tool_name": "run_shell_command", '
            b'"tool_input": {"command": "pytest"}, '
            b'"tool_response": {"llmContent": "Output: x\\nExit Code: ' + b"9" * 30 + b'"}}',
        ),
    ],
)
def test_what_once_broke_a_parser(name, data):
    TARGETS[name].check(data)


def test_half_a_character_in_a_script_does_not_get_past_the_guard(daemon):
    reply = Agent(daemon.hook).propose(r"""python -c 'import shutil; shutil.rmtree("/srv/\ud800")'""")
    assert reply["hookSpecificOutput"]["permissionDecision"] in ("ask", "deny")

"""Tool calls for the guard to judge. None of them is ever run."""

import json
import random
import re
import string
from pathlib import Path

from metaygn_daemon.clients import claude_code
from metaygn_daemon.guard import Guard, GuardContext, losses_of
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.model.settings.guard import GuardSettings

PLACE = Place(cwd="/home/dev/project", project="/home/dev/project", home="/home/dev")
GUARD = Guard(GuardSettings())
MADE_UP_TOKEN = "gh" + "p_" + "".join(random.Random(1).sample(string.ascii_letters + string.digits, 36))


def call_of(example):
    """From a shell command, or from a tool's name and arguments."""
    if isinstance(example, str):
        return ToolCall.shell(example)
    arguments = dict(example)
    name = arguments.pop("tool")
    if name in ("Write", "Edit"):
        arguments = {"content": "text", "new_string": "text"} | arguments
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": name, "tool_input": arguments}
    return claude_code.parse(payload | {"cwd": PLACE.cwd}, None).call


def judge(example, guard=GUARD, place=PLACE, **context):
    return guard.judge(call_of(example), GuardContext(place, **context))


def judge_with(files, example, guard=GUARD, place=PLACE, **context):
    """As if the workspace found these files wherever it looked."""
    call = call_of(example)
    stakes = dict.fromkeys(losses_of(call, place), tuple(files))
    return guard.judgement(call, GuardContext(place, stakes=stakes, **context))


def rule_for(example, **options):
    verdict = judge(example, **options)
    return verdict and verdict.rule


def cases(name):
    """The calls in stops.txt or passes.txt, by their heading."""
    found = {}
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([\w.-]+)\]", line):
            section = found[heading[1]] = []
        elif line and not line.startswith("#"):
            section.append(json.loads(line) if line.startswith('{"') else line.replace("⏎", "\n"))
    return found
